"""What the store keeps about each entry of the tag model, beside the message's terms."""

from enum import IntEnum
from typing import Any, NamedTuple

from swiftfile.model.tagging.scorer import UNTAGGED


class Origin(IntEnum):
    """The source of a training example. These values are stored."""

    EXPLICIT = 0
    """The user set or corrected tags."""
    IMPLICIT = 1
    """The user read the message and left its tags. It joins centroids, but changes no weights."""
    OBSERVED = 2
    """A scan found the message. It changes weights only in a replay."""
    INACTIVE = 3
    """A scan found it without tags, and it is older than all tagged mail. It has no effect."""


class Target(NamedTuple):
    """The known tags of one message, as labels."""

    present: list[int]
    absent: list[int] | None
    """None if all other tags are known to be absent."""
    origin: int

    @property
    def is_feedback(self) -> bool:
        return self.origin in (Origin.EXPLICIT, Origin.IMPLICIT)

    def get_centroid_labels(self) -> list[int]:
        """Return the labels whose centroids include the message."""
        if self.origin == Origin.INACTIVE:
            return []
        if not self.present and self.absent is None:
            return [UNTAGGED]
        return self.present


class TagMetadata(NamedTuple):
    """This is stored as an array, so a new field goes at the end and needs a default."""

    target: Target
    update: object
    """The result of `TagScorer.compute_update`, or None if the entry changed no weights."""
    is_response: bool = False
    """Whether the user accepted or rejected a tag that was suggested for the message."""
    learned_at: int = 0
    """The time that replaces the message's date if that was in the future, and otherwise 0."""

    @classmethod
    def from_fields(cls, fields: Any) -> TagMetadata:
        target, *other_fields = fields
        return cls(Target(*target), *other_fields)
