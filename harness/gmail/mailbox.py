"""Gmail's label semantics: a message is stored once, and each of its labels is an IMAP folder.

From Google's "How actions sync in IMAP", "IMAP Extensions" and the API's `ImapSettings`:

- Copying or moving a message to a folder applies that label. The flag `\\Flagged` is the star.
- Deleting a message from a folder removes only that label, immediately (Auto-Expunge).
  A message without labels stays in All Mail.
- A message in the Trash or in Spam is in no other folder. Deleting it there is permanent.

From reports of Gmail's users, as Google does not specify these cases:

- Uploading a message that the account has labels the existing one, and restores it from the
  Trash. A message without a Message-ID is never merged.
- A message that is deleted from All Mail reappears there.
"""

import email
import itertools
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

INBOX = "INBOX"
SYSTEM_PARENT = "[Gmail]"
ALL_MAIL = "[Gmail]/All Mail"
IMPORTANT = "[Gmail]/Important"
SPAM = "[Gmail]/Spam"
STARRED = "[Gmail]/Starred"
TRASH = "[Gmail]/Trash"

SPECIAL_USE_ATTRIBUTES = {
    ALL_MAIL: r"\All",
    "[Gmail]/Drafts": r"\Drafts",
    IMPORTANT: r"\Important",
    "[Gmail]/Sent Mail": r"\Sent",
    SPAM: r"\Junk",
    STARRED: r"\Flagged",
    TRASH: r"\Trash",
}
_EXCLUSIVE_FOLDERS = (SPAM, TRASH)
_FIRST_GMAIL_ID = 1_800_000_000_000_000_000


@dataclass(eq=False)
class Message:
    """`gmail_id` is X-GM-MSGID. `flags` applies in every folder that shows the message."""

    gmail_id: int
    raw: bytes
    flags: frozenset[str] = frozenset()


@dataclass(eq=False)
class Folder:
    name: str
    uid_validity: int
    is_subscribed: bool = True
    is_shown_in_imap: bool = True
    next_uid: int = 1
    uids: dict[Message, int] = field(default_factory=dict)
    """The UID of each message, in ascending order."""

    def insert_message(self, message: Message) -> int:
        """Return the UID of `message`, and assign one if the folder does not show it yet."""
        if message not in self.uids:
            self.uids[message] = self.next_uid
            self.next_uid += 1
        return self.uids[message]


def _compute_merge_key(raw: bytes) -> tuple[object, ...] | None:
    """Return a value that duplicates share, or None if `raw` has no Message-ID."""
    header, _, body = raw.partition(b"\r\n\r\n")
    fields = email.message_from_bytes(header)
    if not fields["Message-ID"]:
        return None
    values = [str(fields[name]) for name in ("Message-ID", "From", "Date", "Subject")]
    return (*values, body.rstrip())


class Mailbox:
    """One account. Threads hold `condition` while they use it, and notify it after a change."""

    def __init__(self) -> None:
        self.condition = threading.Condition()
        self.folders: dict[str, Folder] = {}
        self._gmail_ids = itertools.count(_FIRST_GMAIL_ID)
        self._uid_validities = itertools.count(1)
        self._messages_by_merge_key: dict[object, Message] = {}
        for name in (INBOX, *SPECIAL_USE_ATTRIBUTES):
            self.create_folder(name)

    def create_folder(self, name: str) -> None:
        self.folders[name] = Folder(name, next(self._uid_validities))

    def list_folder_names(self, message: Message) -> list[str]:
        """Return the sorted names of the folders that show `message`."""
        return sorted(name for name, folder in self.folders.items() if message in folder.uids)

    def upload_message(self, raw: bytes, folder_name: str, flags: Iterable[str] = ()) -> int:
        """Store `raw`, or merge it with its duplicate, and return its UID in `folder_name`."""
        merge_key = _compute_merge_key(raw)
        message = self._messages_by_merge_key.get(merge_key)
        if message is None:
            message = Message(next(self._gmail_ids), raw, frozenset(flags))
            if merge_key is not None:
                self._messages_by_merge_key[merge_key] = message
        return self.add_label(message, folder_name)

    def add_label(self, message: Message, folder_name: str) -> int:
        """Apply the label of `folder_name`, and return the UID of `message` in that folder."""
        is_exclusive = folder_name in _EXCLUSIVE_FOLDERS
        for name in self.folders if is_exclusive else _EXCLUSIVE_FOLDERS:
            if name != folder_name:
                self.folders[name].uids.pop(message, None)
        if not is_exclusive:
            self.folders[ALL_MAIL].insert_message(message)
            if folder_name == STARRED:
                message.flags |= {r"\Flagged"}
            self._update_starred_folder(message)
        return self.folders[folder_name].insert_message(message)

    def remove_label(self, message: Message, folder_name: str) -> None:
        """Expunge `message` from `folder_name`, if that folder still shows it."""
        folder = self.folders[folder_name]
        if folder.uids.pop(message, None) is None:
            return
        if folder_name in _EXCLUSIVE_FOLDERS:
            self._messages_by_merge_key.pop(_compute_merge_key(message.raw), None)
        elif folder_name == ALL_MAIL:
            folder.insert_message(message)
        elif folder_name == STARRED:
            message.flags -= {r"\Flagged"}

    def set_flags(self, message: Message, folder_name: str, flags: frozenset[str]) -> None:
        """Replace the flags of `message`. `\\Deleted` expunges it from `folder_name` instead."""
        message.flags = flags - {r"\Deleted"}
        self._update_starred_folder(message)
        if r"\Deleted" in flags:
            self.remove_label(message, folder_name)

    def _update_starred_folder(self, message: Message) -> None:
        if r"\Flagged" in message.flags and message in self.folders[ALL_MAIL].uids:
            self.folders[STARRED].insert_message(message)
        else:
            self.folders[STARRED].uids.pop(message, None)
