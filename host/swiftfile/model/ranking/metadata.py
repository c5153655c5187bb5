"""What the store keeps about each entry of the folder model, beside the message's terms."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

# The names, and roles, of the two labels whose entries are not messages. These values are stored.
EXPUNGED = "\0deleted"
"""Each entry counts the expunged messages of one sender or list."""
OWN_ADDRESSES = "\0own"
"""Each entry is one of the user's addresses."""

NO_LABEL = -1

type Residuals = Sequence[Sequence[int]]
"""Pairs of a label and a residual in per cent."""


class TrainingMode(IntEnum):
    """What an explicit filing changes, beside its folder's centroid. These values are stored."""

    FULL = 0
    """It trains the ranker, and counts as recent usage of its folder."""
    TRAINING_ONLY = 1
    """It trains the ranker. An earlier filing of the same bulk action counts as the usage."""
    DEFERRED = 2
    """Like scanned mail, it trains the ranker only in the next replay, at its own date."""


class FilingMetadata(NamedTuple):
    """This is stored as an array, so a new field goes at the end and needs a default."""

    label: int
    is_explicit: bool = False
    """Whether the user filed the message, as opposed to a scan finding it."""
    residuals: Residuals = ()
    weight_deltas: Residuals = ()
    role: str = ""
    """The label's role, or "" for a folder. The label may be reused before a removal is loaded."""
    expunged_count: int = 0
    """For the role EXPUNGED: the number of messages that had the entry's one term."""
    is_revision: bool = False
    """The entry replaces one with fewer terms, so it does not train or count as usage again."""
    training_mode: int = TrainingMode.FULL
    learned_at: int = 0
    """The time that replaces the message's date if that was in the future, and otherwise 0."""
    is_automatic: bool = False
    """The model itself chose the folder, so the entry only adds to that folder's centroid."""
    source_label: int = NO_LABEL
    """The folder that the message had just left."""
    successor_label: int = NO_LABEL
    """If `label` is a retired folder: the label under which the entry is ranked."""

    @property
    def is_individual_filing(self) -> bool:
        return self.is_explicit and self.training_mode == TrainingMode.FULL
