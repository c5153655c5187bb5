"""Converts the names of files and directories to folder names."""

import re

from swiftfile.mailboxes.roles import Role, infer_role

FOLDER_SUFFIX = re.compile(r"(?<=.)\.(sbd|mbox|imapmbox|mbx)$", re.IGNORECASE)
KMAIL_SUBFOLDER_DIRECTORY = re.compile(r"\.(.+)\.directory")
_MODIFIED_UTF7_SEQUENCE = re.compile(r"&([A-Za-z0-9+,]{3,}|)-")
_DOMAIN_OR_VERSION = re.compile(r".*\.([a-z]{2,3}|\d\d?)")
"""A name such as "shop.com" or "v1.2", whose dot is probably not a path separator."""


def decode_folder_name(file_name: str) -> str:
    """Remove a suffix such as ".sbd", and decode IMAP's modified UTF-7 (RFC 3501).

    >>> decode_folder_name("B&APw-ro.sbd")
    'Büro'
    """
    name = FOLDER_SUFFIX.sub("", file_name)
    # Bytes that the file system encoding could not decode are surrogates here, and become "?".
    return decode_modified_utf7(name.encode("utf-8", "replace").decode())


def decode_modified_utf7(name: str) -> str:
    return _MODIFIED_UTF7_SEQUENCE.sub(_decode_utf7_sequence, name)


def split_folder_path(file_name: str, sibling_maildirs: set[str]) -> tuple[str, ...]:
    """Return the folder path segments that `file_name` encodes.

    Maildir++ stores the folder A/B as ".A.B", and offlineimap as "A.B". `sibling_maildirs` has the
    names of all Maildirs in the same directory, and is used to recognize the second convention.
    """
    kmail_match = KMAIL_SUBFOLDER_DIRECTORY.fullmatch(file_name)
    if kmail_match:
        return (decode_folder_name(kmail_match[1]),)
    name = decode_folder_name(file_name)
    segments = name.split(".") if _uses_dot_separator(file_name, sibling_maildirs) else [name]
    return tuple(segment for segment in segments if segment) or (file_name,)


def _uses_dot_separator(file_name: str, sibling_maildirs: set[str]) -> bool:
    if file_name.startswith(".") or _starts_with_parent_folder(file_name, sibling_maildirs):
        return True
    if file_name not in sibling_maildirs or "." not in file_name:
        return False
    if _DOMAIN_OR_VERSION.fullmatch(file_name):
        return False
    # The name is ambiguous, so look for evidence in the names of the other Maildirs.
    prefix = file_name.partition(".")[0] + "."
    return any(
        sibling.startswith(prefix) or _starts_with_parent_folder(sibling, sibling_maildirs)
        for sibling in sibling_maildirs - {file_name}
    )


def _starts_with_parent_folder(file_name: str, sibling_maildirs: set[str]) -> bool:
    """Return whether the text before the first dot names a special folder or another Maildir."""
    parent_name, dot, _ = FOLDER_SUFFIX.sub("", file_name).partition(".")
    if not parent_name or not dot:
        return False
    is_parent_special = infer_role([decode_folder_name(parent_name)]) is not Role.FILED
    if file_name in sibling_maildirs:
        return is_parent_special or parent_name in sibling_maildirs
    return is_parent_special and not _DOMAIN_OR_VERSION.fullmatch(file_name)


def _decode_utf7_sequence(match: re.Match[str]) -> str:
    if not match[1]:
        return "&"
    standard_utf7 = "+" + match[1].replace(",", "/") + "-"
    try:
        return standard_utf7.encode().decode("utf-7")
    except UnicodeDecodeError:
        return match[0]
