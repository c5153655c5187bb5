"""The folders and items of an Exchange mailbox, with the change logs that clients sync from."""

import itertools
import threading
from dataclasses import dataclass, field
from typing import Literal

ROOT_FOLDER_ID = "msgfolderroot"

# The names are keyed by EWS's distinguished folder ids, which also serve as their folder ids.
_DISTINGUISHED_FOLDERS = {
    "inbox": "Inbox",
    "deleteditems": "Deleted Items",
    "drafts": "Drafts",
    "outbox": "Outbox",
    "sentitems": "Sent Items",
    "junkemail": "Junk Email",
    "archive": "Archive",
}

type ChangeType = Literal["Create", "Update", "ReadFlagChange", "Delete"]


@dataclass(eq=False)
class Folder:
    """A sync state is an index into `changes`, whose entries are a type and an item id."""

    id: str
    name: str
    parent: Folder | None
    changes: list[tuple[ChangeType, str]] = field(default_factory=list)


@dataclass(eq=False)
class Item:
    """A message. Its `id` changes when it is moved. `flags` has IMAP's names."""

    id: str
    folder: Folder
    raw: bytes
    flags: frozenset[str]

    def estimate_size(self) -> int:
        """Exchange reports the size of its own representation, never the MIME size."""
        return len(self.raw) * 3 // 4 + 4096 + len(self.folder.name)


class Mailbox:
    """One account. Threads hold `lock` while they use it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        root = Folder(ROOT_FOLDER_ID, "Top of Information Store", None)
        self.folders = {root.id: root}
        """By id, in order of creation."""
        for folder_id, name in _DISTINGUISHED_FOLDERS.items():
            self.folders[folder_id] = Folder(folder_id, name, root)
        self.items: dict[str, Item] = {}
        self.creation_requests: set[bytes] = set()
        self.repeated_items: list[Item] = []
        """The items created by a request that was already in `creation_requests`."""
        self._serial_numbers = itertools.count(1)

    def create_folder(self, parent: Folder, name: str) -> Folder:
        folder = Folder(f"folder{next(self._serial_numbers)}", name, parent)
        self.folders[folder.id] = folder
        return folder

    def get_folder(self, path: str, *, create: bool = False) -> Folder:
        """Return the folder at `path`, such as "Work/Plans". Names are case-insensitive."""
        folder = self.folders[ROOT_FOLDER_ID]
        for name in path.split("/"):
            child = self.find_child(folder, name)
            if child is None and not create:
                raise LookupError(f"there is no folder {path!r}")
            folder = child or self.create_folder(folder, name)
        return folder

    def find_child(self, parent: Folder, name: str) -> Folder | None:
        for folder in self.folders.values():
            if folder.parent is parent and folder.name.casefold() == name.casefold():
                return folder
        return None

    def list_items(self, folder: Folder) -> list[Item]:
        return [item for item in self.items.values() if item.folder is folder]

    def create_item(self, folder: Folder, raw: bytes, flags: frozenset[str]) -> Item:
        item = Item(f"item{next(self._serial_numbers)}", folder, raw, flags)
        self.items[item.id] = item
        folder.changes.append(("Create", item.id))
        return item

    def copy_item(self, item: Item, target: Folder) -> Item:
        return self.create_item(target, item.raw, item.flags)

    def move_item(self, item: Item, target: Folder) -> Item:
        self.delete_item(item)
        return self.copy_item(item, target)

    def delete_item(self, item: Item) -> None:
        del self.items[item.id]
        item.folder.changes.append(("Delete", item.id))

    def set_flag(self, item: Item, flag: str, present: bool) -> None:
        if (flag in item.flags) != present:
            item.flags ^= {flag}
            item.folder.changes.append(
                ("ReadFlagChange" if flag == r"\Seen" else "Update", item.id)
            )
