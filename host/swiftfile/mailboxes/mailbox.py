"""A read-only view of a mailbox on disk, for `swiftfile learn` and `swiftfile evaluate`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from heapq import nlargest
from pathlib import Path

from swiftfile.errors import MailError
from swiftfile.mail.parser import parse_date
from swiftfile.mailboxes.classification import classify_folders
from swiftfile.mailboxes.detection import NOT_MAIL
from swiftfile.mailboxes.entries import MessageEntry, find_raw_header, read_header_blocks
from swiftfile.mailboxes.folders import Folder, StoredMessage
from swiftfile.mailboxes.layout import Layout, SkippedPath
from swiftfile.mailboxes.read_errors import format_read_error
from swiftfile.mailboxes.roles import Role
from swiftfile.paths import path_exists

_SUPPORTED_FORMATS = (
    "a Thunderbird profile, a Gmail Takeout, or folders as mbox files, Maildirs, MH, Apple Mail "
    "or .eml files"
)
_MAX_EXAMPLES_IN_ERROR = 3


class Mailbox:
    """The folders under `paths`. Raises MailError if a path does not exist or has no folders."""

    def __init__(self, *paths: Path) -> None:
        self.paths = paths
        self.folders: list[Folder] = []
        """All folders, including special and empty ones."""
        self.skipped: list[SkippedPath] = []
        self.errors: list[str] = []
        """One sentence for each file or folder that could not be read."""
        for path in paths:
            self._add_path(path)

    def load_folders(self, *roles: Role) -> list[Folder]:
        """Index and return the folders with `roles`, in that order, except Trash subfolders.

        An unreadable folder is removed from `folders` and reported in `errors`. Role.ARCHIVE
        includes the messages that are in Gmail's All Mail and in no other folder.
        """
        folders = []
        for role in roles:
            folders += self._load_readable_folders({role})
            if role is Role.ARCHIVE:
                for all_mail in self._load_readable_folders({Role.ALL_MAIL}):
                    folders.append(self._extract_gmail_archive(all_mail))
        return [folder for folder in folders if not folder.is_in_trash]

    def list_skipped_paths(self) -> list[SkippedPath]:
        """Return `skipped`, and the unreadable message files of the folders that were loaded."""
        return self.skipped + [
            SkippedPath(Path(file), reason)
            for folder in self.folders
            for file, reason in folder.source.skipped_files.items()
        ]

    def create_no_filed_mail_error(self) -> MailError:
        all_paths = ", ".join(map(str, self.paths))
        special_names = [folder.name for folder in self.folders if folder.role is not Role.FILED]
        has_skipped_files = any(folder.source.skipped_files for folder in self.folders)
        if self.errors or has_skipped_files or not special_names:
            return self._create_no_mail_error(all_paths)
        examples = list(dict.fromkeys(special_names))[:_MAX_EXAMPLES_IN_ERROR]
        return MailError(
            f"Found no filed mail in {all_paths}. Expected folders of your own besides special "
            f"ones, such as {', '.join(examples)}."
        )

    def _create_no_mail_error(self, location: str) -> MailError:
        causes = list(self.errors)
        for skipped in self.list_skipped_paths():
            if skipped.reason != NOT_MAIL:
                causes.append(f"{skipped.path} is {skipped.reason}.")
        details = " ".join(causes[:_MAX_EXAMPLES_IN_ERROR]) or f"Expected {_SUPPORTED_FORMATS}."
        return MailError(f"Found no mail in {location}. {details}")

    def _add_path(self, path: Path) -> None:
        if not path_exists(path):
            raise MailError(f"{path} does not exist. Expected {_SUPPORTED_FORMATS}.")
        is_one_of_several = len(self.paths) > 1
        layout = Layout(path, is_one_of_several=is_one_of_several)
        folders = classify_folders(layout.root, path)
        self.folders += folders
        self.skipped += layout.skipped
        self.errors += map(format_read_error, layout.errors)
        if folders:
            return
        # A shell wildcard also matches the mail client's metadata, which is not an error.
        is_ignored_file = not layout.skipped and not path.is_dir()
        is_metadata = path.suffix in (".msf", ".sbd") or is_ignored_file
        if not (is_one_of_several and is_metadata):
            raise self._create_no_mail_error(str(path))

    def _load_readable_folders(self, roles: Collection[Role]) -> list[Folder]:
        candidates = [folder for folder in self.folders if folder.role in roles]
        readable_folders = []
        for folder in candidates:
            try:
                _ = folder.entries  # The first access indexes the folder.
            except (OSError, MailError) as error:
                self.errors.append(format_read_error(error))
                self.folders.remove(folder)
            else:
                readable_folders.append(folder)
        return readable_folders

    def _extract_gmail_archive(self, all_mail: Folder) -> Folder:
        """Return an archive with the messages of `all_mail` that are in no other folder."""
        labeled_fingerprints = set()
        for folder in self._load_readable_folders(set(Role) - {Role.ALL_MAIL, Role.VIEW}):
            if folder.account == all_mail.account:
                for _, header_block in read_header_blocks(folder.entries):
                    labeled_fingerprints.add(_compute_fingerprint(header_block))
        archived_entries = [
            entry
            for entry, header_block in read_header_blocks(all_mail.entries)
            if _compute_fingerprint(header_block) not in labeled_fingerprints
        ]
        return replace(all_mail, role=Role.ARCHIVE, entry_subset=archived_entries)


def select_newest(
    folders: Sequence[Folder], max_count: int, *, keep_tagged: bool = False
) -> list[Folder]:
    """Return copies of `folders` with the newest `max_count` messages per account and role.

    With `keep_tagged`, older messages that have tags are kept too.
    """
    entries_by_group: dict[tuple[str, Role], list[MessageEntry]] = defaultdict(list)
    for folder in folders:
        entries_by_group[folder.account, folder.role] += folder.entries
    newest_entries: set[MessageEntry] = set()
    for entries in entries_by_group.values():
        newest_entries.update(_find_newest_entries(entries, max_count))

    limited_folders = []
    for folder in folders:
        kept_entries = [
            entry
            for entry in folder.entries
            if entry in newest_entries or (keep_tagged and entry.tags)
        ]
        omitted_count = len(folder.entries) - len(kept_entries)
        limited_folders.append(
            replace(folder, entry_subset=kept_entries, omitted_count=omitted_count)
        )
    return limited_folders


def find_folders(path: Path) -> list[Folder]:
    """Return all non-empty folders under `path`, including special ones. Raises MailError."""
    mailbox = Mailbox(path)
    if mailbox.errors:
        raise MailError(mailbox.errors[0])
    return [folder for folder in mailbox.folders if folder.has_mail()]


def read_mailbox(path: Path, *, include_unfiled: bool = False) -> Iterator[StoredMessage]:
    """Yield the filed messages under `path`, folder by folder. Raises MailError.

    With `include_unfiled`, the messages of the archives and the Inbox follow.
    """
    mailbox = Mailbox(path)
    roles = [Role.FILED, Role.ARCHIVE, Role.INBOX] if include_unfiled else [Role.FILED]
    folders = mailbox.load_folders(*roles)
    if mailbox.errors:
        raise MailError(mailbox.errors[0])
    if not any(folder.entries for folder in folders):
        raise mailbox.create_no_filed_mail_error()
    for folder in folders:
        yield from folder.read_messages()


def _find_newest_entries(entries: list[MessageEntry], max_count: int) -> list[MessageEntry]:
    """Return at most `max_count` entries by Date header. For equal dates, the later entry wins."""
    if len(entries) <= max_count:
        return entries
    candidates = (
        (_parse_date_header(header_block), index, entry)
        for index, (entry, header_block) in enumerate(read_header_blocks(entries))
    )
    return [entry for _, _, entry in nlargest(max_count, candidates)]


def _parse_date_header(header_block: bytes) -> int:
    return parse_date(find_raw_header(header_block, b"Date").decode("latin-1"))


def _compute_fingerprint(header_block: bytes) -> bytes:
    """Return a value that is equal for two copies of a message, without parsing it."""
    message_id = find_raw_header(header_block, b"Message-ID")
    if message_id:
        return message_id
    values = [find_raw_header(header_block, name) for name in (b"Date", b"From", b"Subject")]
    return b"\n".join(values)
