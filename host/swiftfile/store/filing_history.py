"""Stores the moves of recent filings, so that they can be undone later. It has no mail text."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

MAX_HISTORY_ENTRIES = 200
MAX_AUTOMATIC_ENTRIES = 1000
"""Filings by rules have their own limit, so that they never evict the user's."""
MAX_MOVES_PER_ENTRY = 20_000

FilingOrigin = Literal["any", "user", "rule"]

FILING_HISTORY_TABLES = """
CREATE TABLE recent_filings (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    count INTEGER NOT NULL,
    undone INTEGER NOT NULL
);
CREATE TABLE moves (
    filing INTEGER NOT NULL,
    position INTEGER NOT NULL,
    date INTEGER NOT NULL,
    digest TEXT NOT NULL,
    size INTEGER NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    copy INTEGER NOT NULL,
    unread INTEGER NOT NULL,
    PRIMARY KEY (filing, position)
) WITHOUT ROWID
"""
RULE_AND_UNDO_COLUMNS = """
ALTER TABLE moves ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
UPDATE moves SET undone = 1 WHERE filing IN (SELECT id FROM recent_filings WHERE undone);
CREATE TABLE history_entries (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    count INTEGER NOT NULL,
    rule TEXT,
    seen_count INTEGER NOT NULL
);
INSERT INTO history_entries SELECT id, name, time, count, NULL, 0 FROM recent_filings;
DROP TABLE recent_filings
"""

_CONDITION_BY_ORIGIN = {"any": "1", "user": "rule IS NULL", "rule": "rule IS NOT NULL"}
_ENTRY_ID = "(SELECT id FROM history_entries WHERE name = ?)"


class StoredMove(NamedTuple):
    """The fields are in the order of the table's columns."""

    date: int
    digest: str
    size: int
    source: str
    target: str
    copy: bool
    unread: bool


class ListedMove(NamedTuple):
    position: int
    move: StoredMove
    undone: bool


class StoredEntry(NamedTuple):
    name: str
    time: int
    move_count: int
    """This includes the moves beyond MAX_MOVES_PER_ENTRY, which are not stored."""
    rule_id: str | None
    seen_count: int
    """The number of moves, from the first on, of which the user has been told."""


class RouteCount(NamedTuple):
    source: str
    target: str
    move_count: int
    undone_count: int


class FilingHistory:
    """One entry per filing, identified by a name that the add-on generates.

    `execute` runs a statement in the feedback database. The caller opens the transaction.
    """

    def __init__(self, execute: Callable[..., list[Any]]) -> None:
        self._execute = execute

    def replace_moves(
        self,
        name: str,
        time: int,
        start: int,
        moves: Sequence[StoredMove],
        rule_id: str | None = None,
    ) -> None:
        """Replace the moves of the entry `name` from index `start` on. This is idempotent.

        An existing entry keeps its `rule_id`, and also its `time` unless it is a rule's.
        """
        self._execute(
            "INSERT OR IGNORE INTO history_entries VALUES (NULL, ?, ?, 0, ?, 0)",
            name,
            time,
            rule_id,
        )
        [(entry_id,)] = self._execute("SELECT id FROM history_entries WHERE name = ?", name)
        self._execute("DELETE FROM moves WHERE filing = ? AND position >= ?", entry_id, start)
        for position, move in zip(range(start, MAX_MOVES_PER_ENTRY), moves, strict=False):
            self._execute(
                "INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", entry_id, position, *move
            )
        self._execute(
            "UPDATE history_entries SET count = ? WHERE id = ?", start + len(moves), entry_id
        )
        if rule_id is None:
            evicted_entries = self.list_entries("user", start=MAX_HISTORY_ENTRIES)
        else:
            self._execute("UPDATE history_entries SET time = ? WHERE id = ?", time, entry_id)
            evicted_entries = self.list_entries("rule", start=MAX_AUTOMATIC_ENTRIES)
        for entry in evicted_entries:
            self._execute(f"DELETE FROM moves WHERE filing = {_ENTRY_ID}", entry.name)
            self._execute("DELETE FROM history_entries WHERE name = ?", entry.name)

    def list_entries(self, origin: FilingOrigin, start: int = 0) -> list[StoredEntry]:
        """Return the entries of `origin`, newest first, from index `start` on."""
        rows = self._execute(
            "SELECT name, time, count, rule, seen_count FROM history_entries"
            f" WHERE {_CONDITION_BY_ORIGIN[origin]} ORDER BY time DESC, id DESC LIMIT -1 OFFSET ?",
            start,
        )
        return [StoredEntry(*row) for row in rows]

    def count_routes(self, name: str, first_position: int = 0) -> list[RouteCount]:
        """Count the entry's moves from `first_position` on, by source and target."""
        rows = self._execute(
            "SELECT source, target, count(*), sum(undone) FROM moves"
            f" WHERE filing = {_ENTRY_ID} AND position >= ? GROUP BY source, target",
            name,
            first_position,
        )
        return [RouteCount(*row) for row in rows]

    def load_moves(
        self, name: str, start: int = 0, limit: int = MAX_MOVES_PER_ENTRY
    ) -> list[ListedMove]:
        rows = self._execute(
            "SELECT position, date, digest, size, source, target, copy, unread, undone FROM moves"
            f" WHERE filing = {_ENTRY_ID} ORDER BY position LIMIT ? OFFSET ?",
            name,
            limit,
            start,
        )
        listed_moves = []
        for position, date, digest, size, source, target, copy, unread, undone in rows:
            move = StoredMove(date, digest, size, source, target, bool(copy), bool(unread))
            listed_moves.append(ListedMove(position, move, bool(undone)))
        return listed_moves

    def mark_undone(self, name: str, positions: Sequence[int] | None = None) -> None:
        """Mark the entry's moves at `positions` as undone, by default all."""
        statement = f"UPDATE moves SET undone = 1 WHERE filing = {_ENTRY_ID}"
        if positions is None:
            self._execute(statement, name)
            return
        for position in positions:
            self._execute(f"{statement} AND position = ?", name, position)

    def mark_seen(self, name: str, move_count: int) -> None:
        """Record that the user has been told of the entry's first `move_count` moves."""
        self._execute(
            "UPDATE history_entries SET seen_count = max(seen_count, ?) WHERE name = ?",
            move_count,
            name,
        )

    def rename_folder(self, old_id: str, new_id: str) -> None:
        """Replace `old_id` in all moves, also where it is the prefix of a subfolder's id."""
        for column in ("source", "target"):
            self._execute(
                f"UPDATE moves SET {column} = ?1 || substr({column}, length(?2) + 1)"
                f" WHERE substr({column} || '/', 1, length(?2) + 1) = ?2 || '/'",
                new_id,
                old_id,
            )
