"""Decides how much an explicit filing says about where new mail goes.

Input: the user's filings and removals, in order. Output: the `TrainingMode` of each filing.

Online training treats each filing as an independent sample of incoming mail. That is false for a
bulk action, which is one decision, and for old mail that is being reorganised. Counted in full,
either would make its folder the first suggestion for unrelated mail.
"""

from collections import OrderedDict
from collections.abc import Callable

from swiftfile.model.ranking.metadata import NO_LABEL, TrainingMode

# A message is old if at least this many learned messages are newer.
OLD_MESSAGE_RANK = 30
# Of consecutive filings to one folder, this many count in full although their mail is old. They let
# a user who works through a backlog train the ranker.
MAX_CONSECUTIVE_OLD_FILINGS = 3
# Of the messages that one bulk action files to one folder, this many train the ranker.
MAX_BULK_TRAINING_COUNT = 5
MAX_REMEMBERED_REMOVALS = 10_000


class BulkDetector:
    """Its state is not saved. Each result is stored in the entry's metadata."""

    def __init__(self, count_newer_messages: Callable[[int], int]) -> None:
        self._count_newer_messages = count_newer_messages
        self._previous_folders: OrderedDict[int, int] = OrderedDict()
        """The label that each recently removed message had, by message key."""
        self._last_label = NO_LABEL
        self._last_batch_id: int | None = None
        self._streak_length = 0
        """The number of consecutive filings to `_last_label`."""
        self._bulk_count = 0
        """How many of those were not the first of their batch."""

    def record_removal(self, key: int, label: int) -> None:
        """Record that the message `key` has left the folder `label`."""
        self._previous_folders[key] = label
        if len(self._previous_folders) > MAX_REMEMBERED_REMOVALS:
            self._previous_folders.popitem(last=False)

    def record_addition(self, key: int) -> None:
        """Record that the message `key` is in a folder or an Inbox again."""
        self._previous_folders.pop(key, None)

    def get_previous_label(self, key: int) -> int:
        """Return the label that the message `key` has recently left, or NO_LABEL."""
        return self._previous_folders.get(key, NO_LABEL)

    def classify_filing(
        self, key: int, date: int, label: int, batch_id: int | None
    ) -> TrainingMode:
        """Record that the user filed the message `key` under `label`, and return its mode.

        `batch_id` identifies the enclosing `Filer.batch`, and is None outside of one.
        """
        if label != self._last_label:
            self._last_label = label
            self._last_batch_id = None
            self._streak_length = 0
            self._bulk_count = 0
        is_bulk = batch_id is not None and batch_id == self._last_batch_id
        self._last_batch_id = batch_id
        self._streak_length += 1
        self._bulk_count += is_bulk

        is_refiled = self._previous_folders.get(key, label) != label
        if is_refiled and (self._streak_length > 1 or self._is_old(date)):
            return TrainingMode.DEFERRED
        if self._streak_length > MAX_CONSECUTIVE_OLD_FILINGS and self._is_old(date):
            return TrainingMode.DEFERRED
        if not is_bulk:
            return TrainingMode.FULL
        if self._bulk_count < MAX_BULK_TRAINING_COUNT:
            return TrainingMode.TRAINING_ONLY
        return TrainingMode.DEFERRED

    def _is_old(self, date: int) -> bool:
        """A message without a date, whose `date` is 0, is not old."""
        return date != 0 and self._count_newer_messages(date) >= OLD_MESSAGE_RANK
