"""Reads the account directories of a Thunderbird profile, and its folders' flags and names."""

import json
import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from swiftfile.mailboxes.file_names import decode_modified_utf7
from swiftfile.mailboxes.roles import Role

type _FolderRecord = dict[str, Any]

# NS_MsgHashIfNecessary keeps a name up to its first invalid character, and appends a hash.
_HASHED_FILE_NAME = re.compile(r".*[0-9a-f]{8}")
_MAIL_DIRECTORY_NAMES = ("Mail", "ImapMail")
# The masks are from Thunderbird's nsMsgFolderFlags.idl, in order of precedence.
_ROLE_BY_FLAG_MASK = {
    0x100: Role.TRASH,
    0x40000000: Role.JUNK,
    0x200: Role.SENT,
    0x400C00: Role.UNSENT,  # Templates, Queue and Drafts
    0x20: Role.VIEW,  # Virtual
    0x1000: Role.INBOX,
    0x4000: Role.ARCHIVE,
}


def is_profile(path: Path) -> bool:
    return (
        (path / "prefs.js").is_file()
        or (path / "ImapMail").is_dir()
        or (path / "Mail" / "Local Folders").is_dir()
    )


def find_enclosing_profile(path: Path) -> Path | None:
    """Return `path` if it is a profile, or the profile whose Mail or ImapMail contains it."""
    if is_profile(path):
        return path
    for directory in (path, *path.parents):
        if directory.name in _MAIL_DIRECTORY_NAMES and is_profile(directory.parent):
            return directory.parent
    return None


def find_account_directories(profile: Path) -> list[Path]:
    account_directories = []
    for name in _MAIL_DIRECTORY_NAMES:
        mail_directory = profile / name
        if mail_directory.exists():
            # `is_dir` would drop a link to an unmounted disk, which must be reported as an error.
            account_directories += [path for path in mail_directory.iterdir() if not path.is_file()]
    return sorted(account_directories)


class FolderCache:
    """Looks up folder files in the folderCache.json of the profile that contains each of them."""

    def __init__(self) -> None:
        self._records_by_profile: dict[Path, dict[Path, _FolderRecord]] = {}

    def find_role(self, folder_file: Path) -> Role | None:
        """Return the role of the folder, if Thunderbird has flagged it as special."""
        flags = int(self._find_record(folder_file).get("flags", 0))
        return next((role for mask, role in _ROLE_BY_FLAG_MASK.items() if flags & mask), None)

    def find_unhashed_name(self, folder_file: Path) -> str | None:
        """Return the folder's name, if Thunderbird has hashed it to get a valid file name."""
        if not _HASHED_FILE_NAME.fullmatch(folder_file.name):
            return None
        record = self._find_record(folder_file)
        if server_path := record.get("onlineName"):
            delimiter = chr(record.get("hierDelim", ord("/")))
            return decode_modified_utf7(server_path.rpartition(delimiter)[2]) or None
        return record.get("folderName") or None

    def _find_record(self, folder_file: Path) -> _FolderRecord:
        path = Path(os.path.normpath(folder_file.absolute()))
        profile = find_enclosing_profile(path.parent)
        if profile is None:
            return {}
        if profile not in self._records_by_profile:
            self._records_by_profile[profile] = _read_folder_records(profile)
        return self._records_by_profile[profile].get(path, {})


def _read_folder_records(profile: Path) -> dict[Path, _FolderRecord]:
    try:
        cache = json.loads((profile / "folderCache.json").read_bytes())
    except OSError, ValueError:
        return {}
    if not isinstance(cache, dict):
        return {}
    records: dict[Path, _FolderRecord] = {}
    for index_file, record in cache.items():
        if folder_file := _resolve_folder_file(profile, index_file):
            records[folder_file] = record
    return records


def _resolve_folder_file(profile: Path, index_file: str) -> Path | None:
    """Return the folder file in `profile` for `index_file`, the absolute path of a .msf file.

    The profile may have been copied, even from another operating system, so only the part from the
    last Mail or ImapMail directory is used. `PureWindowsPath` accepts both path separators.
    """
    parts = PureWindowsPath(index_file.removesuffix(".msf")).parts
    # At least an account and a folder follow the mail directory.
    for index in reversed(range(len(parts) - 2)):
        if parts[index] in _MAIL_DIRECTORY_NAMES:
            return profile.joinpath(*parts[index:])
    return None
