"""A mail folder on disk, and the messages that are read from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from swiftfile.mailboxes.entries import MessageEntry, read_entries
from swiftfile.mailboxes.roles import Role
from swiftfile.mailboxes.sources import MessageSource


class StoredMessage(NamedTuple):
    """The raw bytes of a message, with its folder's name and its tags."""

    raw: bytes
    folder: str
    tags: frozenset[str]


@dataclass(eq=False)
class Folder:
    name: str
    """The folder's path, separated by "/". It starts with `account`, if there is one."""
    role: Role
    source: MessageSource
    account: str = ""
    is_in_trash: bool = False
    """Whether this is a subfolder of the Trash. Deleting a folder does not label its messages."""
    entry_subset: list[MessageEntry] | None = None
    """The entries of `source` that belong to this folder. None means all of them."""
    omitted_count: int = 0
    """The number of old messages that `select_newest` left out of `entry_subset`."""

    @property
    def path(self) -> Path:
        return self.source.path

    @cached_property
    def entries(self) -> list[MessageEntry]:
        """The folder's messages, without those that are flagged as deleted."""
        entries = self.source.entries if self.entry_subset is None else self.entry_subset
        return [entry for entry in entries if not entry.is_deleted]

    def has_mail(self) -> bool:
        """Return whether the source is non-empty, without reading any message."""
        if self.source.files:
            return True
        return self.path.is_file() and self.path.stat().st_size > 0

    def read_messages(self) -> Iterator[StoredMessage]:
        for entry, raw in read_entries(self.entries):
            yield StoredMessage(raw, self.name, entry.tags)
