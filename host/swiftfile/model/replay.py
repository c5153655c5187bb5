"""Retrains a model in date order, so that the order of a scan does not matter.

Input: the entries that a model adds and removes. Output: a learner that has been trained on the
newest of them in date order. The folder model and the tag model share this mechanism.

Term counts do not depend on the order of learning, but online training does. So scanned mail only
updates the counts. When enough of it has accumulated, a second learner starts empty and trains on
it, in slices, while the model goes on predicting. The model then adopts that learner's weights.

The result is a cache: it is kept in the snapshot only, and a replay is due again if that is lost.
The public API calls a replay a rehearsal.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice
from typing import Any, Protocol

import msgpack

from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.model.text.document import Document

# A replay covers the newest scanned messages and the user's latest explicit examples.
MAX_SCANNED_COUNT = 4000
MAX_EXPLICIT_COUNT = 2000
MIN_CHANGE_COUNT = 10
# More additions than this during a replay mean that another scan is running, so it starts again.
MAX_ADDITIONS_DURING_REPLAY = 800

type EntryReader = Callable[[int], tuple[Any, Document]]
"""Returns an entry's stored metadata and its document."""
type _SortKey = tuple[int, int]
"""A message's date and key. The key breaks ties independently of the order of the scan."""


class Learner(Protocol):
    """The part of a model that depends on the order of learning."""

    def learn(self, entry: int, metadata: Any, document: Document, remaining_count: int) -> Any:
        """Train on an entry, and return the update that `remove` needs to revert that."""

    def remove(self, entry: int, metadata: Any, document: Document, update: Any) -> None: ...
    def save(self, writer: ArrayWriter) -> None: ...
    def load(self, reader: ArrayReader) -> None: ...


@dataclass
class _Run[L: Learner]:
    """A replay in progress."""

    learner: L
    pending_entries: dict[int, None]
    """An ordered set, with the next entry last."""
    late_entries: list[int] = field(default_factory=list)
    """Entries that were added after the start. They are replayed last."""
    updates: dict[int, Any] = field(default_factory=dict)
    """The update of each entry that has been replayed."""


class Replay[L: Learner]:
    """A replay is due when `due_share` of the mail that it covers has been scanned or removed.

    So on average a scanned message is replayed at most 1 / `due_share` times.
    """

    def __init__(self, create_learner: Callable[[], L], due_share: float) -> None:
        self._create_learner = create_learner
        self._due_share = due_share
        # By entry. Each is pruned to its maximum size when it reaches twice that.
        self._scanned: dict[int, _SortKey] = {}
        self._explicit: dict[int, _SortKey] = {}
        self._min_scanned_key: _SortKey | None = None
        self._change_count = 0
        self._last_entry = 0
        # For entries up to this one, `_updates` supersedes the update in the entry's metadata.
        self._last_replayed_entry = 0
        self._updates: dict[int, Any] = {}
        self._run: _Run[L] | None = None
        self.is_due = False

    @property
    def learner(self) -> L | None:
        """The learner of the replay in progress."""
        return self._run.learner if self._run else None

    def add(self, entry: int, document: Document, is_explicit: bool) -> None:
        """Register an entry. An explicit one has been learned online, and makes no replay due."""
        self._last_entry = entry
        sort_key = document.date, document.key
        if is_explicit:
            self._explicit[entry] = sort_key
            if len(self._explicit) >= 2 * MAX_EXPLICIT_COUNT:
                self._prune()
        elif self._min_scanned_key is None or sort_key >= self._min_scanned_key:
            self._scanned[entry] = sort_key
            if len(self._scanned) >= 2 * MAX_SCANNED_COUNT:
                self._prune()
            self._count_changes(1)
        else:
            return
        if self._run:
            self._run.late_entries.append(entry)
            if len(self._run.late_entries) > MAX_ADDITIONS_DURING_REPLAY:
                self.restart()

    def remove(self, entry: int, metadata: Any, document: Document) -> None:
        self._updates.pop(entry, None)
        self._explicit.pop(entry, None)
        if self._scanned.pop(entry, None) is not None:
            # A replayed message's effect on the network remains until the next replay.
            was_replayed = entry <= self._last_replayed_entry
            self._count_changes(1 if was_replayed else -1)
        if run := self._run:
            run.pending_entries.pop(entry, None)
            if entry in run.late_entries:
                run.late_entries.remove(entry)
            if entry in run.updates:
                run.learner.remove(entry, metadata, document, run.updates.pop(entry))

    def get_update(self, entry: int, stored_update: Any) -> Any:
        """Return the update of `entry` that the model holds, given the one in its metadata."""
        if entry > self._last_replayed_entry:
            return stored_update
        return self._updates.get(entry, ())

    def list_newest_entries(self, count: int) -> list[int]:
        """Return up to `count` of the entries that a replay covers, the newest first."""
        sort_keys = self._scanned | self._explicit
        return nlargest(count, sort_keys, key=lambda entry: (sort_keys[entry], entry))

    def restart(self) -> None:
        """Make a replay due, from its beginning."""
        self._run = None
        self._count_changes(MAX_SCANNED_COUNT + MAX_EXPLICIT_COUNT)

    def cancel(self) -> None:
        """Discard the replay in progress. None is due until more mail is scanned."""
        self._run = None
        self._count_changes(-self._change_count)

    def run_slice(self, max_count: int | None, read_entry: EntryReader) -> L | None:
        """Replay up to `max_count` entries. Return the learner if that completes the replay."""
        if self._run is None:
            self._run = self._create_run()
        run = self._run
        count = len(run.pending_entries) + len(run.late_entries)
        if max_count is not None:
            count = min(count, max_count)
        for _ in range(count):
            pending_count = len(run.pending_entries)
            entry = next(reversed(run.pending_entries)) if pending_count else run.late_entries[0]
            metadata, document = read_entry(entry)
            run.updates[entry] = run.learner.learn(entry, metadata, document, pending_count)
            # The entry leaves its queue last, so that it is retried if `read_entry` raises.
            if pending_count:
                run.pending_entries.popitem()
            else:
                del run.late_entries[0]
        if run.pending_entries or run.late_entries:
            return None
        self._last_replayed_entry = self._last_entry
        self._updates = {entry: update for entry, update in run.updates.items() if update}
        self.cancel()
        return run.learner

    def save(self, writer: ArrayWriter) -> None:
        run = self._run
        state = {
            "scanned": self._scanned,
            "explicit": self._explicit,
            "min_scanned_key": self._min_scanned_key,
            "change_count": self._change_count,
            "last_entry": self._last_entry,
            "last_replayed_entry": self._last_replayed_entry,
            "updates": self._updates,
            "run": (run.pending_entries, run.late_entries, run.updates) if run else None,
        }
        writer.write_bytes(msgpack.packb(state))
        if run:
            run.learner.save(writer)

    def load(self, reader: ArrayReader) -> None:
        state = msgpack.unpackb(reader.read_bytes(), strict_map_key=False, use_list=False)
        self._scanned = state["scanned"]
        self._explicit = state["explicit"]
        self._min_scanned_key = state["min_scanned_key"]
        self._last_entry = state["last_entry"]
        self._last_replayed_entry = state["last_replayed_entry"]
        self._updates = state["updates"]
        if state["run"]:
            pending_entries, late_entries, updates = state["run"]
            self._run = _Run(self._create_learner(), pending_entries, list(late_entries), updates)
            self._run.learner.load(reader)
        self._count_changes(state["change_count"])

    def _create_run(self) -> _Run[L]:
        self._prune()
        newest_first = self.list_newest_entries(MAX_SCANNED_COUNT + MAX_EXPLICIT_COUNT)
        return _Run(self._create_learner(), dict.fromkeys(newest_first))

    def _prune(self) -> None:
        """Keep the scanned entries with the newest dates, and the last explicit entries."""
        excess_count = max(0, len(self._explicit) - MAX_EXPLICIT_COUNT)
        self._explicit = dict(islice(self._explicit.items(), excess_count, None))
        if len(self._scanned) > MAX_SCANNED_COUNT:
            newest = nlargest(MAX_SCANNED_COUNT, self._scanned, key=self._scanned.__getitem__)
            self._scanned = {entry: self._scanned[entry] for entry in newest}
            self._min_scanned_key = self._scanned[newest[-1]]

    def _count_changes(self, count: int) -> None:
        self._change_count = max(0, self._change_count + count)
        if len(self._scanned) < MAX_SCANNED_COUNT:
            self._min_scanned_key = None
        scanned_count = min(len(self._scanned), MAX_SCANNED_COUNT)
        explicit_count = min(len(self._explicit), MAX_EXPLICIT_COUNT)
        threshold = max(MIN_CHANGE_COUNT, self._due_share * (scanned_count + explicit_count))
        self.is_due = self._run is not None or self._change_count >= threshold
