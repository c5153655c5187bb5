"""Stores the auto-filing rules, and what they have decided about each message of an Inbox.

A scan cannot rebuild either, so relearning does not clear this database. It is the only file of
the store with readable addresses: those that the user has chosen for a rule.
"""

from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, ValidationError, convert, to_builtins

from swiftfile.errors import StoreDamaged
from swiftfile.store.records import pack_record, unpack_record
from swiftfile.store.schema import Schema
from swiftfile.store.statement_store import StatementStore

_VERSION_1 = """
CREATE TABLE rules (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record BLOB NOT NULL);
CREATE TABLE messages (
    identity INTEGER PRIMARY KEY,
    key INTEGER NOT NULL,
    size INTEGER NOT NULL,
    state INTEGER NOT NULL,
    time REAL NOT NULL,
    rule_id TEXT NOT NULL
);
CREATE INDEX messages_by_state ON messages (state, key);
CREATE TABLE declined_offers (term_hash INTEGER PRIMARY KEY)
"""
SCHEMA = Schema(_VERSION_1)

SourceKind = Literal["sender", "list"]
ConditionKind = Literal["sender", "list", "sure"]
Timing = Literal["read", "arrival", "days"]
PauseReason = Literal["user", "corrections", "folder-missing"]

ARCHIVE_TARGET = "archive"
"""The `target` of a rule that archives."""


class Rule(Struct):
    """This is stored by field name, so a new field needs a default."""

    id: str
    kind: ConditionKind
    value: str
    """The sender's address or the list's id, in lower case. Empty for the kind "sure"."""
    target: str
    """A folder id or ARCHIVE_TARGET. For the kind "sure", an empty one means any folder."""
    accounts: list[str]
    """The ids of the accounts whose Inboxes it applies to."""
    timing: Timing
    days: int
    enabled_at: float
    """It applies only to messages that were first seen after this Unix time."""
    pause_reason: PauseReason | None = None
    filed_count: int = 0
    corrected_count: int = 0
    correction_positions: list[int] = []
    """The value of `filed_count` at each of the latest corrections since `enabled_at`."""


class MessageState(IntEnum):
    """These values are stored."""

    WAITING = 0
    """A rule may yet file it."""
    STARTED = 1
    """A rule's move was requested, and its result is unknown."""
    FILED = 2
    EXEMPT = 3
    """No rule will ever move it."""


class TrackedMessage(NamedTuple):
    identity: int
    """Unlike `key`, it is stable for a message without a usable Date header."""
    key: int
    size: int
    state: MessageState
    time: float
    """The Unix time at which it was first seen or, in the state FILED, was filed."""
    rule_id: str = ""


class RuleStore(StatementStore):
    FILE = "rules.sqlite"

    def __init__(self, directory: Path) -> None:
        super().__init__(directory / self.FILE, SCHEMA)

    def list_rules(self) -> list[Rule]:
        """Return the rules, oldest first."""
        rows = self._execute("SELECT record FROM rules ORDER BY position")
        return [_deserialize_rule(record) for (record,) in rows]

    def find_rule(self, rule_id: str) -> Rule | None:
        rows = self._execute("SELECT record FROM rules WHERE id = ?", rule_id)
        return _deserialize_rule(rows[0][0]) if rows else None

    def save_rule(self, rule: Rule) -> None:
        self._execute(
            "INSERT INTO rules (id, record) VALUES (?1, ?2)"
            " ON CONFLICT (id) DO UPDATE SET record = ?2",
            rule.id,
            pack_record(to_builtins(rule)),
        )

    def delete_rule(self, rule_id: str) -> None:
        """Delete a rule, and overwrite its address in the database file and its log."""
        self._execute("DELETE FROM rules WHERE id = ?", rule_id)
        self._execute("VACUUM")
        self._execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def find_message(self, identity: int) -> TrackedMessage | None:
        rows = self._execute("SELECT * FROM messages WHERE identity = ?", identity)
        return TrackedMessage(*rows[0]) if rows else None

    def save_message(self, message: TrackedMessage) -> None:
        self._execute("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?)", *message)

    def was_moved_by_rule(self, key: int) -> bool:
        """Return whether a rule has filed the message `key`, or is filing it, uncorrected."""
        query = "SELECT 1 FROM messages WHERE state IN (?, ?) AND key = ?"
        return bool(self._execute(query, MessageState.STARTED, MessageState.FILED, key))

    def list_filed_keys(self) -> set[int]:
        """Return the keys of the messages that a rule has filed, without the corrected ones."""
        rows = self._execute("SELECT key FROM messages WHERE state = ?", MessageState.FILED)
        return {key for (key,) in rows}

    def decline_offer(self, term_hash: int) -> None:
        self._execute("INSERT OR IGNORE INTO declined_offers VALUES (?)", term_hash)

    def is_offer_declined(self, term_hash: int) -> bool:
        return bool(self._execute("SELECT 1 FROM declined_offers WHERE term_hash = ?", term_hash))


def _deserialize_rule(record: bytes) -> Rule:
    try:
        return convert(unpack_record(record), Rule)
    except ValidationError as error:
        raise StoreDamaged("the store is damaged (a rule's record is invalid)") from error
