"""Stores which messages the user has declared to be in the right folder ("It belongs here")."""

from collections.abc import Callable
from typing import Any

CONFIRMED_FOLDER_TABLE = """
CREATE TABLE confirmed_folders (
    folder TEXT NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (folder, key)
)
"""


class ConfirmedFolders:
    """`execute` runs one statement on the feedback database, and returns its rows."""

    def __init__(self, execute: Callable[..., list[Any]]) -> None:
        self._execute = execute

    def load_all(self) -> set[tuple[int, str]]:
        """Return every pair of a message key and a folder id."""
        return set(self._execute("SELECT key, folder FROM confirmed_folders"))

    def set_confirmed(self, key: int, folder: str, is_confirmed: bool) -> None:
        if is_confirmed:
            self._execute("INSERT OR IGNORE INTO confirmed_folders VALUES (?, ?)", folder, key)
        else:
            self._execute("DELETE FROM confirmed_folders WHERE folder = ? AND key = ?", folder, key)

    def rename_folder(self, old_id: str, new_id: str) -> None:
        self._execute(
            "UPDATE OR REPLACE confirmed_folders SET folder = ? WHERE folder = ?", new_id, old_id
        )
