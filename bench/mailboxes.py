"""Finds the mailboxes below a directory, and loads each of them once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from swiftfile import TRASH, Document
from swiftfile.errors import MailError
from swiftfile.evaluate.corpus import LabeledMessage, build_corpus
from swiftfile.mail.message import Message
from swiftfile.mailboxes.folders import StoredMessage
from swiftfile.mailboxes.mailbox import find_folders
from swiftfile.mailboxes.roles import Role


@dataclass
class Mailbox:
    """One person's mail. Every list of messages is in date order."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def raw(self) -> list[LabeledMessage[bytes]]:
        """The filed messages, as bytes."""
        return build_corpus(self._read_messages(Role.FILED), lambda raw, _: raw)

    @cached_property
    def documents(self) -> list[LabeledMessage[Document]]:
        """The filed messages, as documents."""
        return [LabeledMessage(Document.of(raw), folder, tags) for raw, folder, tags in self.raw]

    @cached_property
    def stream(self) -> list[LabeledMessage[Document]]:
        """The filed and the deleted messages, as documents."""
        return [
            LabeledMessage(Document.of(message), folder, tags)
            for message, folder, tags in self.parse_filed_and_deleted()
        ]

    def parse_filed_and_deleted(self) -> list[LabeledMessage[Message]]:
        """Return the filed messages, and the deleted messages with TRASH as their folder."""
        messages = list(self._read_messages(Role.FILED))
        messages += [stored._replace(folder=TRASH) for stored in self._read_messages(Role.TRASH)]
        return build_corpus(messages, lambda _, message: message)

    @cached_property
    def folders(self) -> list[str]:
        return sorted({message.folder for message in self.raw})

    @cached_property
    def tags(self) -> list[str]:
        return sorted({tag for message in self.raw for tag in message.tags})

    def _read_messages(self, role: Role) -> Iterator[StoredMessage]:
        for folder in find_folders(self.path):
            if folder.role is role:
                yield from folder.read_messages()


@dataclass
class Group:
    """Mailboxes with the same parent directory. A table's last row is their mean."""

    name: str
    mailboxes: list[Mailbox]

    @property
    def filed(self) -> list[Mailbox]:
        """The mailboxes that have more than one folder."""
        return [mailbox for mailbox in self.mailboxes if len(mailbox.folders) > 1]

    @property
    def tagged(self) -> list[Mailbox]:
        """The mailboxes that have tags."""
        return [mailbox for mailbox in self.mailboxes if mailbox.tags]


def find_groups(directory: Path) -> list[Group]:
    """Return the mailboxes at any depth below `directory`, grouped by their parent directory."""
    root = directory.resolve()
    folder_paths = [folder.path for folder in find_folders(root)]
    mailboxes_by_parent: dict[Path, list[Mailbox]] = defaultdict(list)
    for path in _find_mailbox_paths(root, folder_paths):
        mailboxes_by_parent[path.parent].append(Mailbox(path))
    groups = [
        Group(parent.name if len(mailboxes) > 1 else mailboxes[0].name, mailboxes)
        for parent, mailboxes in mailboxes_by_parent.items()
    ]
    if not any(group.filed or group.tagged for group in groups):
        raise MailError(f"No mailbox in {directory} has tags or more than one folder.")
    return groups


def _find_mailbox_paths(path: Path, folder_paths: list[Path]) -> Iterator[Path]:
    """Yield `path` if it is one mailbox, and otherwise the mailboxes below it."""
    descendants = [folder for folder in folder_paths if folder.is_relative_to(path)]
    children = sorted(
        {path / folder.relative_to(path).parts[0] for folder in descendants if folder != path}
    )
    is_folder = path in descendants
    is_profile = (path / "prefs.js").exists()
    has_subfolder_directory = any(child.suffix == ".sbd" for child in children)
    # Where most children are directories of mailboxes, an mbox file among them is a mailbox too.
    child_folder_count = sum(child in descendants for child in children)
    has_mostly_folders = 2 * child_folder_count > len(children)
    if is_folder or is_profile or has_subfolder_directory or has_mostly_folders:
        yield path
    else:
        for child in children:
            yield from _find_mailbox_paths(child, folder_paths)
