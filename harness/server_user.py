"""The interface that a user's mailbox has on every test server."""

import email
import email.policy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

PASSWORD = "made-up"
"""The password of every user on every test server."""

type Prefs = Mapping[str, str | int | bool]


def parse_subject(raw: bytes) -> str:
    """Return the decoded Subject header of the message `raw`."""
    return str(email.message_from_bytes(raw, policy=email.policy.default)["Subject"])


@dataclass(frozen=True)
class StoredMessage:
    """A message as a server stores it. `flags` has IMAP's names, on every kind of server."""

    raw: bytes
    flags: frozenset[str]

    @property
    def subject(self) -> str:
        return parse_subject(self.raw)


@dataclass(frozen=True)
class ServerUser(ABC):
    """One user's mailbox, accessed without Thunderbird, as a second client would access it.

    A folder is a path such as "Work/Plans", and "Inbox" is case-insensitive. A message is
    identified by its subject; among duplicates, the one that entered the folder first is used.
    """

    name: str
    port: int

    SERVER_TYPE: ClassVar[str]
    """Thunderbird's name for the protocol."""
    TRASH_FOLDER: ClassVar[str]

    @abstractmethod
    def get_server_prefs(self) -> Prefs:
        """Return the protocol's own `mail.server.serverN.*` preferences, without that prefix."""

    @abstractmethod
    def add_messages(self, folders: Mapping[str, Iterable[bytes]], flags: str = r"\Seen") -> None:
        """Add messages with the space-separated `flags`, and create any missing folder."""

    @abstractmethod
    def list_messages(self, folder: str) -> list[StoredMessage]:
        """Return the messages in `folder` that are not marked as deleted, oldest entry first."""

    def list_subjects(self, folder: str) -> list[str]:
        """Return the sorted subjects of `list_messages(folder)`."""
        return sorted(message.subject for message in self.list_messages(folder))

    @abstractmethod
    def move_message(self, subject: str, source: str, target: str) -> None: ...

    @abstractmethod
    def copy_message(self, subject: str, source: str, target: str) -> None: ...

    @abstractmethod
    def delete_message(self, subject: str, folder: str) -> None:
        """Expunge a message from `folder`, without moving it to the Trash."""

    @abstractmethod
    def empty_folder(self, folder: str) -> None:
        """Expunge every message from `folder`."""

    @abstractmethod
    def set_flag(self, subject: str, folder: str, flag: str, present: bool = True) -> None:
        """Set or clear a flag such as `\\Seen`, or a tag by its key."""
