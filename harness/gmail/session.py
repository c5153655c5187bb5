"""Executes the IMAP commands of one connection against a Gmail mailbox."""

from collections.abc import Callable
from typing import Any

from harness.gmail.mailbox import (
    ALL_MAIL,
    IMPORTANT,
    INBOX,
    SPAM,
    SPECIAL_USE_ATTRIBUTES,
    STARRED,
    SYSTEM_PARENT,
    TRASH,
    Folder,
    Mailbox,
    Message,
)
from harness.gmail.syntax import filter_by_sequence_set, format_body_item, matches_list_pattern
from harness.imap import quote_string

_FLAGS = r"\Answered \Flagged \Draft \Deleted \Seen"
_XLIST_ATTRIBUTES = SPECIAL_USE_ATTRIBUTES | {
    INBOX: r"\Inbox",
    ALL_MAIL: r"\AllMail",
    SPAM: r"\Spam",
    STARRED: r"\Starred",
}
_SYSTEM_LABELS = {
    INBOX: r"\Inbox",
    "[Gmail]/Drafts": r"\Draft",
    IMPORTANT: r"\Important",
    "[Gmail]/Sent Mail": r"\Sent",
    SPAM: r"\Spam",
    STARRED: r"\Starred",
    TRASH: r"\Trash",
}


class CommandError(Exception):
    """The command is answered with NO and this text."""


def _normalize_folder_name(name: str) -> str:
    root, separator, rest = name.partition("/")
    return INBOX + separator + rest if root.upper() == INBOX else name


class Session:
    """The state of an authenticated connection. The caller holds `mailbox.condition`.

    A command handler takes the command's arguments, and returns a response code or None.
    """

    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        self._responses: list[bytes] = []
        self._selected: Folder | None = None
        self._is_read_only = False
        # The selected folder as last reported to the client, by UID. It defines sequence numbers.
        self._known_messages: dict[int, Message] = {}
        self._known_flags: dict[int, frozenset[str]] = {}
        self._handlers: dict[str, Callable[..., str | None]] = {
            "APPEND": self._append_message,
            "CLOSE": self._unselect_folder,
            "CREATE": self._create_folder,
            "DELETE": self._delete_folder,
            "EXAMINE": lambda name: self._select_folder(name, is_read_only=True),
            "LIST": self._list_folders,
            "LSUB": self._list_subscribed_folders,
            "NAMESPACE": lambda: self._respond('NAMESPACE (("" "/")) NIL NIL'),
            "RENAME": self._rename_folder,
            "SELECT": self._select_folder,
            "STATUS": self._report_status,
            "SUBSCRIBE": lambda name: self._set_subscription(name, True),
            "UID COPY": self._copy_messages,
            "UID FETCH": self._fetch_messages,
            "UID MOVE": self._move_messages,
            "UID SEARCH": self._search_messages,
            "UID STORE": self._store_flags,
            "UNSELECT": self._unselect_folder,
            "UNSUBSCRIBE": lambda name: self._set_subscription(name, False),
            "XLIST": self._list_folders_with_xlist_attributes,
        }
        # With Auto-Expunge no message stays marked as deleted, so EXPUNGE only reports changes.
        for command in ("CHECK", "EXPUNGE", "NOOP", "UID EXPUNGE"):
            self._handlers[command] = lambda *_: None

    def execute_command(self, command: str, arguments: list[Any]) -> str:
        """Run `command`, and return its status line without the tag."""
        if command not in self._handlers:
            raise NotImplementedError(f"command {command} {arguments} is not implemented")
        try:
            response_code = self._handlers[command](*arguments)
        except CommandError as error:
            return f"NO {error} (Failure)"
        return f"OK [{response_code}] (Success)" if response_code else "OK Success"

    def take_responses(self) -> bytes:
        """Return the queued untagged responses, followed by the selected folder's changes."""
        self._report_changes()
        responses, self._responses = self._responses, []
        return b"".join(b"* " + response + b"\r\n" for response in responses)

    def _respond(self, text: str) -> None:
        self._responses.append(text.encode())

    def _report_changes(self) -> None:
        if self._selected is None:
            return
        current = {uid: message for message, uid in self._selected.uids.items()}
        sequence_number = 1
        for uid, known_flags in self._known_flags.items():
            if uid not in current:
                self._respond(f"{sequence_number} EXPUNGE")
                continue
            if current[uid].flags != known_flags:
                flags = " ".join(sorted(current[uid].flags))
                self._respond(f"{sequence_number} FETCH (UID {uid} FLAGS ({flags}))")
            sequence_number += 1
        if current.keys() != self._known_messages.keys():
            self._respond(f"{len(current)} EXISTS")
        self._known_messages = current
        self._known_flags = {uid: message.flags for uid, message in current.items()}

    # Folders

    def _get_folder(self, name: str, error_code: str = "NONEXISTENT") -> Folder:
        folder = self.mailbox.folders.get(_normalize_folder_name(name))
        if folder is None or not folder.is_shown_in_imap:
            raise CommandError(f"[{error_code}] Unknown Mailbox: {name}")
        return folder

    def _get_user_folder(self, name: str) -> Folder:
        folder = self._get_folder(name)
        if folder.name == INBOX or folder.name in SPECIAL_USE_ATTRIBUTES:
            raise CommandError(f"[CANNOT] System folder cannot be changed: {name}")
        return folder

    def _report_folders(
        self, keyword: str, pattern: str, special_attributes: dict[str, str]
    ) -> None:
        folders = {
            name: folder for name, folder in self.mailbox.folders.items() if folder.is_shown_in_imap
        }
        for name in sorted([SYSTEM_PARENT, *folders]):
            if not matches_list_pattern(_normalize_folder_name(pattern), name):
                continue
            if keyword == "LSUB" and name in folders and not folders[name].is_subscribed:
                continue
            has_children = any(other.startswith(f"{name}/") for other in folders)
            attributes = [r"\HasChildren" if has_children else r"\HasNoChildren"]
            if name == SYSTEM_PARENT:
                attributes.append(r"\Noselect")
            if name in special_attributes:
                attributes.append(special_attributes[name])
            self._respond(f'{keyword} ({" ".join(attributes)}) "/" {quote_string(name)}')

    def _list_folders(self, reference: str, pattern: str) -> None:
        self._report_folders("LIST", reference + pattern, SPECIAL_USE_ATTRIBUTES)

    def _list_subscribed_folders(self, reference: str, pattern: str) -> None:
        self._report_folders("LSUB", reference + pattern, SPECIAL_USE_ATTRIBUTES)

    def _list_folders_with_xlist_attributes(self, reference: str, pattern: str) -> None:
        self._report_folders("XLIST", reference + pattern, _XLIST_ATTRIBUTES)

    def _create_folder(self, name: str) -> None:
        name = _normalize_folder_name(name)
        if name == SYSTEM_PARENT or name in self.mailbox.folders:
            raise CommandError(f"[ALREADYEXISTS] Duplicate folder name {name}")
        self.mailbox.create_folder(name)

    def _delete_folder(self, name: str) -> None:
        folder = self.mailbox.folders.pop(self._get_user_folder(name).name)
        folder.uids.clear()

    def _rename_folder(self, old_name: str, new_name: str) -> None:
        old_name = self._get_user_folder(old_name).name
        folders = self.mailbox.folders
        if new_name in folders:
            raise CommandError(f"[ALREADYEXISTS] Duplicate folder name {new_name}")
        for name in list(folders):
            if name == old_name or name.startswith(f"{old_name}/"):
                folder = folders.pop(name)
                folder.name = new_name + name.removeprefix(old_name)
                folders[folder.name] = folder

    def _set_subscription(self, name: str, is_subscribed: bool) -> None:
        if folder := self.mailbox.folders.get(_normalize_folder_name(name)):
            folder.is_subscribed = is_subscribed

    def _report_status(self, name: str, items: list[str]) -> None:
        folder = self._get_folder(name)
        values = {
            "MESSAGES": len(folder.uids),
            "RECENT": 0,
            "UIDNEXT": folder.next_uid,
            "UIDVALIDITY": folder.uid_validity,
            "UNSEEN": sum(r"\Seen" not in message.flags for message in folder.uids),
        }
        pairs = " ".join(f"{item} {values[item]}" for item in map(str.upper, items))
        self._respond(f"STATUS {quote_string(folder.name)} ({pairs})")

    def _select_folder(self, name: str, is_read_only: bool = False) -> str:
        self._unselect_folder()
        folder = self._selected = self._get_folder(name)
        self._is_read_only = is_read_only
        self._respond(f"FLAGS ({_FLAGS})")
        self._respond(rf"OK [PERMANENTFLAGS ({_FLAGS} \*)] Flags permitted.")
        self._respond(f"OK [UIDVALIDITY {folder.uid_validity}] UIDs valid.")
        self._respond(f"OK [UIDNEXT {folder.next_uid}] Predicted next UID.")
        self._respond("0 RECENT")
        if not folder.uids:
            # Otherwise `_report_changes` sends the count.
            self._respond("0 EXISTS")
        return "READ-ONLY" if is_read_only else "READ-WRITE"

    def _unselect_folder(self) -> None:
        self._selected = None
        self._known_messages = {}
        self._known_flags = {}

    # Messages

    def _get_selected_folder(self, for_writing: bool = False) -> Folder:
        if self._selected is None:
            raise CommandError("No folder is selected")
        if for_writing and self._is_read_only:
            raise CommandError(f"{self._selected.name} is selected as read-only")
        return self._selected

    def _find_messages(self, uid_set: str) -> dict[int, Message]:
        """Return the selected folder's messages that `uid_set` matches, by UID."""
        self._get_selected_folder()
        self._report_changes()
        uids = filter_by_sequence_set(uid_set, self._known_messages)
        return {uid: self._known_messages[uid] for uid in uids}

    def _append_message(self, name: str, *arguments: Any) -> str:
        folder = self._get_folder(name, "TRYCREATE")
        flags = arguments[0] if isinstance(arguments[0], list) else []
        uid = self.mailbox.upload_message(arguments[-1], folder.name, flags)
        return f"APPENDUID {folder.uid_validity} {uid}"

    def _copy_messages(self, uid_set: str, target_name: str) -> str | None:
        target = self._get_folder(target_name, "TRYCREATE")
        messages = self._find_messages(uid_set)
        if not messages:
            return None
        new_uids = [self.mailbox.add_label(message, target.name) for message in messages.values()]
        source_set = ",".join(map(str, messages))
        target_set = ",".join(map(str, new_uids))
        return f"COPYUID {target.uid_validity} {source_set} {target_set}"

    def _move_messages(self, uid_set: str, target_name: str) -> str | None:
        source = self._get_selected_folder(for_writing=True)
        messages = self._find_messages(uid_set)
        response_code = self._copy_messages(uid_set, target_name)
        if self._get_folder(target_name) is not source:
            for message in messages.values():
                self.mailbox.remove_label(message, source.name)
        return response_code

    def _store_flags(self, uid_set: str, operation: str, *arguments: Any) -> None:
        folder = self._get_selected_folder(for_writing=True)
        operand = frozenset(arguments[0] if isinstance(arguments[0], list) else arguments)
        for message in self._find_messages(uid_set).values():
            match operation.upper().removesuffix(".SILENT"):
                case "+FLAGS":
                    flags = message.flags | operand
                case "-FLAGS":
                    flags = message.flags - operand
                case "FLAGS":
                    flags = operand
                case _:
                    raise NotImplementedError(f"STORE {operation} is not implemented")
            self.mailbox.set_flags(message, folder.name, flags)

    def _search_messages(self, *criteria: str) -> None:
        """Implements only the search that Thunderbird uses to find an uploaded message."""
        if [word.upper() for word in criteria[-3:-1]] != ["HEADER", "MESSAGE-ID"]:
            raise NotImplementedError(f"SEARCH {criteria} is not implemented")
        uids = [
            str(uid)
            for uid, message in self._find_messages("1:*").items()
            if criteria[-1].encode()
            in format_body_item(message.raw, "BODY[HEADER.FIELDS (MESSAGE-ID)]")
        ]
        self._respond(" ".join(["SEARCH", *uids]))

    def _fetch_messages(self, uid_set: str, items: str | list[str]) -> None:
        requested = [items] if isinstance(items, str) else items
        item_names = dict.fromkeys(["UID", *map(str.upper, requested)])
        marks_as_read = any(name.startswith("BODY[") for name in item_names)
        messages = self._find_messages(uid_set)
        for sequence_number, uid in enumerate(self._known_messages, 1):
            if uid not in messages:
                continue
            if marks_as_read and not self._is_read_only:
                messages[uid].flags |= {r"\Seen"}
            values = b" ".join(self._format_item(name, uid, messages[uid]) for name in item_names)
            self._responses.append(b"%d FETCH (%b)" % (sequence_number, values))

    def _format_item(self, name: str, uid: int, message: Message) -> bytes:
        value: object
        match name:
            case "UID":
                value = uid
            case "FLAGS":
                value = f"({' '.join(sorted(message.flags))})"
            case "RFC822.SIZE":
                value = len(message.raw)
            case "X-GM-MSGID" | "X-GM-THRID":
                value = message.gmail_id
            case "X-GM-LABELS":
                value = f"({' '.join(map(quote_string, self._list_labels(message)))})"
            case _:
                return format_body_item(message.raw, name)
        return f"{name} {value}".encode()

    def _list_labels(self, message: Message) -> list[str]:
        """Gmail omits the label of the selected folder. All Mail is not a label."""
        omitted = (ALL_MAIL, self._get_selected_folder().name)
        names = self.mailbox.list_folder_names(message)
        return [_SYSTEM_LABELS.get(name, name) for name in names if name not in omitted]
