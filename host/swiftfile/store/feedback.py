"""Stores user feedback, routes, folder flags and statistics.

A scan cannot rebuild these, so they have their own database, which relearning does not clear.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict

from swiftfile.errors import StoreDamaged
from swiftfile.feedback import MessageFeedback, Origin
from swiftfile.store.confirmed_folders import CONFIRMED_FOLDER_TABLE, ConfirmedFolders
from swiftfile.store.filing_history import (
    FILING_HISTORY_TABLES,
    RULE_AND_UNDO_COLUMNS,
    FilingHistory,
)
from swiftfile.store.records import pack_record, unpack_record
from swiftfile.store.schema import Schema
from swiftfile.store.statement_store import StatementStore

_VERSION_1 = """
CREATE TABLE messages (
    key INTEGER PRIMARY KEY,
    origin TEXT,
    folder_confirmed INTEGER NOT NULL,
    unconfirmed INTEGER NOT NULL,
    history BLOB NOT NULL
);
CREATE TABLE documents (key INTEGER PRIMARY KEY, whole INTEGER NOT NULL, terms BLOB NOT NULL);
CREATE TABLE events (id TEXT PRIMARY KEY, key INTEGER NOT NULL, kind TEXT NOT NULL);
CREATE TABLE filings (key INTEGER PRIMARY KEY, day TEXT NOT NULL, button INTEGER);
"""
_ROUTE_AND_FLAG_TABLES = """
CREATE TABLE routes (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    moves INTEGER NOT NULL,
    PRIMARY KEY (source, target)
);
CREATE TABLE marks (kind TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (kind, id))
"""
SCHEMA = Schema(
    _VERSION_1,
    _ROUTE_AND_FLAG_TABLES,
    FILING_HISTORY_TABLES,
    RULE_AND_UNDO_COLUMNS,
    CONFIRMED_FOLDER_TABLE,
)


class StoredDocument(NamedTuple):
    terms: bytes
    is_complete: bool
    """False if the terms are those of the envelope only."""


class FeedbackTotals(NamedTuple):
    """Message counts."""

    filed: int
    tags_corrected: int
    tags_confirmed: int
    """By implicit feedback, like `folders_confirmed`."""
    folders_confirmed: int
    unconfirmed: int
    """Messages with unconfirmed automatic tags."""


def _serialize_feedback(message_feedback: MessageFeedback) -> bytes:
    fields = {
        name: sorted(value) if isinstance(value, frozenset) else value
        for name, value in asdict(message_feedback).items()
    }
    return pack_record(fields)


def _deserialize_feedback(key: int, record: bytes) -> MessageFeedback:
    try:
        message_feedback = MessageFeedback(**unpack_record(record))
        message_feedback.origin = (
            Origin(message_feedback.origin) if message_feedback.origin else None
        )
        if message_feedback.confirmed is not None:
            message_feedback.confirmed = frozenset(message_feedback.confirmed)
        message_feedback.automatic = frozenset(message_feedback.automatic)
        message_feedback.barred = frozenset(message_feedback.barred)
    except (TypeError, ValueError) as error:
        raise StoreDamaged(f"corrupt store: invalid feedback record for message {key}") from error
    return message_feedback


class FeedbackStore(StatementStore):
    """Each message's feedback by its key, with the hashed terms that retraining needs."""

    FILE = "feedback.sqlite"

    def __init__(self, directory: Path) -> None:
        super().__init__(directory / self.FILE, SCHEMA)
        self.filing_history = FilingHistory(self._execute)
        self.confirmed_folders = ConfirmedFolders(self._execute)

    def load_feedback(self, key: int) -> MessageFeedback:
        """Return the message's feedback, which is empty if none is stored."""
        rows = self._execute("SELECT history FROM messages WHERE key = ?", key)
        return _deserialize_feedback(key, rows[0][0]) if rows else MessageFeedback()

    def iter_feedback(self) -> Iterator[tuple[int, MessageFeedback]]:
        for key, record in self._execute("SELECT key, history FROM messages"):
            yield key, _deserialize_feedback(key, record)

    def save_feedback(self, key: int, message_feedback: MessageFeedback) -> None:
        self._execute(
            "REPLACE INTO messages VALUES (?, ?, ?, ?, ?)",
            key,
            message_feedback.origin,
            message_feedback.folder_confirmed,
            bool(message_feedback.automatic),
            _serialize_feedback(message_feedback),
        )

    def reset_unconfirmed_count(self) -> None:
        """Reset the count only. Mail in a folder that could not be listed keeps its feedback."""
        self._execute("UPDATE messages SET unconfirmed = 0 WHERE unconfirmed")

    def record_delivery(self, delivery_id: str, kind: str, key: int = 0) -> bool:
        """Record a request that must be applied only once. Return False if it is a repetition."""
        self._execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", delivery_id, key, kind)
        return self._execute("SELECT changes()") == [(1,)]

    def has_delivery(self, delivery_id: str) -> bool:
        return bool(self._execute("SELECT 1 FROM events WHERE id = ?", delivery_id))

    def load_document(self, key: int) -> StoredDocument | None:
        rows = self._execute("SELECT terms, whole FROM documents WHERE key = ?", key)
        if not rows:
            return None
        [(record, is_complete)] = rows
        return StoredDocument(unpack_record(record), bool(is_complete))

    def save_document(self, key: int, terms: bytes, *, is_complete: bool) -> None:
        self._execute(
            "REPLACE INTO documents VALUES (?, ?, ?)", key, is_complete, pack_record(terms)
        )

    def save_filing(self, key: int, day: str, button: int | None) -> None:
        """`button` counts from 1. It is 0 if no button had the folder, and None without buttons."""
        self._execute("REPLACE INTO filings VALUES (?, ?, ?)", key, day, button)

    def delete_filing(self, key: int) -> None:
        self._execute("DELETE FROM filings WHERE key = ?", key)

    def count_filings_by_day(self) -> list[tuple[str, int, int, int]]:
        """Return rows of (day, filings with suggestions, to the first button, to any button)."""
        return self._execute(
            "SELECT day, count(*), sum(button = 1), sum(button > 0) FROM filings"
            " WHERE button IS NOT NULL GROUP BY day ORDER BY day"
        )

    def load_routes(self) -> dict[tuple[str, str], int]:
        """Return the number of moved messages by (source account, target account)."""
        rows = self._execute("SELECT source, target, moves FROM routes ORDER BY source, target")
        return {(source, target): move_count for source, target, move_count in rows}

    def add_route_count(self, source_account: str, target_account: str, move_count: int) -> None:
        """Add `move_count`, which can be negative. A route is deleted when its count reaches 0."""
        total = self.load_routes().get((source_account, target_account), 0) + move_count
        if total > 0:
            self._execute(
                "REPLACE INTO routes VALUES (?, ?, ?)", source_account, target_account, total
            )
        else:
            self.delete_route(source_account, target_account)

    def delete_route(self, source_account: str, target_account: str) -> None:
        self._execute(
            "DELETE FROM routes WHERE source = ? AND target = ?", source_account, target_account
        )

    def list_flagged_names(self, kind: str) -> list[str]:
        rows = self._execute("SELECT id FROM marks WHERE kind = ? ORDER BY id", kind)
        return [name for (name,) in rows]

    def set_flag(self, kind: str, name: str, enabled: bool) -> None:
        if enabled:
            self._execute("INSERT OR IGNORE INTO marks VALUES (?, ?)", kind, name)
        else:
            self._execute("DELETE FROM marks WHERE kind = ? AND id = ?", kind, name)

    def count_totals(self) -> FeedbackTotals:
        [row] = self._execute(
            "SELECT (SELECT count(*) FROM filings), total(origin != ?1), total(origin = ?1),"
            " total(folder_confirmed), total(unconfirmed) FROM messages",
            Origin.IMPLICIT,
        )
        return FeedbackTotals(*map(int, row))
