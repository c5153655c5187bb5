"""Records which messages the tag scan has seen, so that none is read twice.

The tagger itself cannot determine this, because it retains only a bounded number of examples.
"""

from pathlib import Path
from typing import Literal
from zlib import crc32

from swiftfile.store.database import open_database, translate_errors
from swiftfile.store.schema import Schema

_VERSION_1 = """
CREATE TABLE messages (key INTEGER PRIMARY KEY, tags INTEGER NOT NULL);
CREATE TABLE stages (name TEXT PRIMARY KEY)
"""
SCHEMA = Schema(_VERSION_1)

Stage = Literal["feedback", "untagged"]
"""Training the tagger on the stored feedback, and the one-time scan of untagged mail."""


class TagScanStore:
    FILE = "scanned.sqlite"

    def __init__(self, directory: Path) -> None:
        self._database = open_database(directory / self.FILE, SCHEMA)

    def is_scanned(self, key: int, tags: frozenset[str]) -> bool:
        return self._has_row(
            "SELECT 1 FROM messages WHERE key = ? AND tags = ?", key, _hash_tags(tags)
        )

    def mark_scanned(self, tags_by_key: dict[int, frozenset[str]]) -> None:
        rows = [(key, _hash_tags(tags)) for key, tags in tags_by_key.items()]
        with translate_errors(), self._database:
            self._database.execute("BEGIN")
            self._database.executemany("REPLACE INTO messages VALUES (?, ?)", rows)

    def is_stage_complete(self, stage: Stage) -> bool:
        return self._has_row("SELECT 1 FROM stages WHERE name = ?", stage)

    def mark_stage_complete(self, stage: Stage) -> None:
        with translate_errors():
            self._database.execute("REPLACE INTO stages VALUES (?)", (stage,))

    def clear(self) -> None:
        with translate_errors():
            self._database.executescript("BEGIN; DELETE FROM messages; DELETE FROM stages; COMMIT")

    def close(self) -> None:
        self._database.close()

    def _has_row(self, query: str, *parameters: object) -> bool:
        with translate_errors():
            return self._database.execute(query, parameters).fetchone() is not None


def _hash_tags(tags: frozenset[str]) -> int:
    return crc32(" ".join(sorted(tags)).encode())
