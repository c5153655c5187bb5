"""Heuristics that identify the storage format of a file or directory."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from swiftfile.mailboxes import mbox
from swiftfile.mailboxes.compression import DecompressionError, open_mail_file
from swiftfile.mailboxes.file_names import decode_folder_name, split_folder_path
from swiftfile.mailboxes.roles import Role, infer_role

NOT_MAIL = "not mail"
MAILDIR_MESSAGE_NAME = re.compile(r"\d{9,}\..+")
"""A Maildir names each message file with a Unix timestamp and a unique suffix."""

_PREFIX_BYTES = 64 * 1024
_MAILDIR_ROOT_NAMES = ("maildir", ".maildir")
_MAILDIR_ROOT_FILES = {
    "subscriptions",
    "dovecot-uidvalidity",
    "courierimapsubscribed",
    "..maildir++",
}
_MH_METADATA_FILES = {".mh_sequences", ".xmhcache", ".claws_cache", ".sylpheed_cache"}
_MH_SAMPLE_SIZE = 3
_FIRST_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*[!-9;-~]+:")
_BINARY_PREFIX = re.compile(rb"[^:]{0,200}?[\x00-\x08\x0e-\x1a]")
_COMMON_MAIL_HEADER = re.compile(rb"(?im)^(from|to|date|subject|received|message-id):")
_ARCHIVE = "an archive of files; unpack it first"
_TAR_MAGIC = b"ustar"
_TAR_MAGIC_OFFSET = 257
_UNSUPPORTED_FORMAT_BY_MAGIC = {
    b"PK\x03\x04": _ARCHIVE,  # ZIP
    b"7z\xbc\xaf": _ARCHIVE,
    b"Rar!\x1a": _ARCHIVE,
    b"\x04\x22\x4d\x18": "compressed with LZ4; unpack it first",
    b"Dovecot-LZ4": "compressed with LZ4; convert it with doveadm backup",
    b"CRYPTED\x03\x07": "encrypted by Dovecot; convert it with doveadm backup",
    b"!BDN": "in Outlook's own format; export it as mbox or .eml",  # .pst
    b"\xd0\xcf\x11\xe0": "in Outlook's own format; export it as mbox or .eml",  # .msg
    b"\xff\xfe": "UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "UTF-16 text; save it as UTF-8",
}


class DirectoryListing(NamedTuple):
    path: Path
    subdirectory_names: list[str]
    file_names: list[str]


def list_directory(path: Path) -> DirectoryListing:
    """Return the sorted contents of `path`.

    Broken links count as files, so that they are reported. Pipes and devices are omitted.
    """
    subdirectory_names = []
    file_names = []
    with os.scandir(path) as children:
        for child in children:
            if child.is_dir():
                subdirectory_names.append(child.name)
            elif child.is_file() or not os.path.exists(child):
                file_names.append(child.name)
    return DirectoryListing(path, sorted(subdirectory_names), sorted(file_names))


def read_file_prefix(file: Path) -> bytes:
    """Return enough decompressed bytes from the start of `file` to identify its format."""
    with open_mail_file(file) as stream:
        return stream.read(_PREFIX_BYTES)


def describe_unsupported_format(prefix: bytes) -> str:
    """Return why a file that starts with `prefix` is skipped; NOT_MAIL for an unknown format."""
    if prefix.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
        return _ARCHIVE
    for magic, description in _UNSUPPORTED_FORMAT_BY_MAGIC.items():
        if prefix.startswith(magic):
            return description
    return NOT_MAIL


def is_binary(prefix: bytes) -> bool:
    """Return whether `prefix` has a control character before its first header's colon."""
    return _BINARY_PREFIX.match(prefix) is not None


def starts_with_mail_headers(prefix: bytes) -> bool:
    """Return whether `prefix` starts with a header block that has two common mail headers."""
    header_block = re.split(rb"\n\r?\n", prefix.lstrip(), maxsplit=1)[0]
    if not _FIRST_HEADER.match(header_block):
        return False
    return len(set(_COMMON_MAIL_HEADER.findall(header_block))) > 1


def is_index_without_messages(file: Path) -> bool:
    """Return whether `file` is Thunderbird's index of an IMAP folder with no offline copy."""
    if file.suffix != ".msf" or "ImapMail" not in file.parts:
        return False
    return not file.with_suffix("").exists() and not file.with_suffix(".sbd").exists()


def find_mh_messages(listing: DirectoryListing) -> list[str]:
    """Return the names of the MH message files in `listing`, in numeric order.

    MH names its messages by number, but mbox files may be named by year or month too.
    """
    path, _, file_names = listing
    numeric_names = [name for name in file_names if name.isascii() and name.isdigit()]
    numeric_names.sort(key=int)
    if not numeric_names or _MH_METADATA_FILES.intersection(file_names):
        return numeric_names

    sample_names = numeric_names[:_MH_SAMPLE_SIZE]
    prefixes = []
    for name in sample_names:
        with suppress(DecompressionError):  # It is reported when the folder is read.
            prefixes.append(read_file_prefix(path / name))
    if any(map(starts_with_mail_headers, prefixes)):
        return numeric_names
    if not any(map(mbox.starts_with_separator, prefixes)):
        return []

    # The files start with "From ", which both an mbox file and an MH message can do.
    are_mbox_files = (
        path.suffix == ".sbd"
        or any(name.startswith("0") or f"{name}.msf" in file_names for name in sample_names)
        or all(1970 <= int(name) <= 2100 for name in numeric_names)
        or any(map(mbox.has_multiple_messages, prefixes))
    )
    return [] if are_mbox_files else numeric_names


def is_maildir(path: Path) -> bool:
    """Thunderbird's Maildirs have no `new`, and a copy may have lost its empty directories."""
    if os.path.isdir(path / "cur"):
        return True
    if not os.path.isdir(path / "new"):
        return False
    new_file_names = os.listdir(path / "new")
    return os.path.isdir(path / "tmp") or any(map(MAILDIR_MESSAGE_NAME.fullmatch, new_file_names))


def is_evolution_container(path: Path) -> bool:
    """Evolution's cache is folders/NAME/cur/XX/FILE, with child folders in NAME/subfolders."""
    if path.name not in ("folders", "subfolders"):
        return False
    return any(path.glob("*/cur/[0-9a-f][0-9a-f]/")) or any(path.glob("*/subfolders/"))


def find_child_maildirs(listing: DirectoryListing) -> set[str]:
    return {name for name in listing.subdirectory_names if is_maildir(listing.path / name)}


def find_sibling_maildirs(path: Path) -> set[str]:
    """Return the names of the other Maildirs in the parent directory of `path`."""
    resolved_path = path.resolve()
    names = {cur.parent.name for cur in resolved_path.parent.glob("*/cur")}
    return names - {resolved_path.name}


def is_maildir_root(listing: DirectoryListing, name: str, *, is_top_level: bool) -> bool:
    """Return whether the Maildir `name` is an account's Inbox that contains the other folders.

    `is_top_level` says that the user gave this directory's path.
    """
    if name.lower() in _MAILDIR_ROOT_NAMES or _MAILDIR_ROOT_FILES.intersection(listing.file_names):
        return True
    if "maildirfolder" in listing.file_names:  # Maildir++ puts this file in every subfolder.
        return False
    if infer_role([decode_folder_name(name)]) is not Role.FILED:
        return False

    children = find_child_maildirs(listing)
    if not children:
        return is_top_level and name.lower() == "mail"
    siblings = find_sibling_maildirs(listing.path)
    if any(infer_role([decode_folder_name(sibling)]) is Role.INBOX for sibling in siblings):
        return False

    child_roles = {infer_role(split_folder_path(child, set())) for child in children}
    is_maildir_plus_plus = any(child.startswith(".") for child in children)
    if Role.TRASH in child_roles:
        return True
    if is_maildir_plus_plus and child_roles != {Role.FILED}:
        return True
    return is_top_level and (is_maildir_plus_plus or not siblings)
