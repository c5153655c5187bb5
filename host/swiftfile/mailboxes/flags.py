"""Reads a message's tags and deleted flag, from its headers or from its Maildir file name."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from swiftfile.mailboxes.entries import MessageEntry

_FLAG_HEADER = re.compile(
    rb"\nX-(Mozilla-Status2?|Status|Mozilla-Keys|Keywords):(.*(?:\n[ \t].*)*)", re.IGNORECASE
)
_HEXADECIMAL = re.compile(r"[0-9a-f]+")
# Expunged and IMAPDeleted, from Thunderbird's nsMsgMessageFlags.
_MOZILLA_DELETED_BITS = {b"mozilla-status": 0x8, b"mozilla-status2": 0x200000}
_X_STATUS_FLAGS = frozenset("adft$")
_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")
_SYSTEM_KEYWORD = re.compile(r"(non|not)?junk|redirected|\$(?!label).*|\\.*")
"""IMAP keywords that a mail client sets for its own use, and that are not the user's tags."""
_NO_TAGS: frozenset[str] = frozenset()


def apply_header_flags(entry: MessageEntry, header_block: bytes) -> MessageEntry:
    """Return `entry` with the tags and the deleted flag from `header_block` added."""
    is_deleted = entry.is_deleted
    tags = entry.tags
    for raw_name, raw_value in _FLAG_HEADER.findall(header_block):
        name = raw_name.lower()
        value = raw_value.decode("utf-8", "replace").strip().lower()
        if name in _MOZILLA_DELETED_BITS:
            if _HEXADECIMAL.fullmatch(value) and int(value, 16) & _MOZILLA_DELETED_BITS[name]:
                is_deleted = True
        elif name == b"status":
            # X-Status counts only in an mbox file, and only if it consists of flag letters.
            if entry.mbox_index and "d" in value and set(value) <= _X_STATUS_FLAGS:
                is_deleted = True
        elif value:
            tags |= _convert_keywords_to_tags(value.replace(",", " ").split())
    if not tags and not is_deleted:
        return entry
    return entry._replace(tags=tags, is_deleted=is_deleted)


def parse_maildir_flags(file: str, keywords: Mapping[str, str]) -> tuple[frozenset[str], bool]:
    """Return (tags, is_deleted) from the name of `file`. `keywords` maps letters to keywords."""
    match = _MAILDIR_FLAGS.search(file)
    flags = match[1] if match else ""
    tags = _convert_keywords_to_tags(keywords[flag] for flag in flags if flag in keywords)
    return tags, "T" in flags


def read_dovecot_keywords(maildir: Path) -> dict[str, str]:
    """Return {flag letter: keyword}. Dovecot writes keyword 0 as "a" in a file name, and so on."""
    file = maildir / "dovecot-keywords"
    if not file.is_file():
        return {}
    lines = re.findall(r"^(\d\d?) (\S+)", file.read_text("utf-8", "replace"), re.MULTILINE)
    return {chr(ord("a") + int(index)): keyword for index, keyword in lines}


def _convert_keywords_to_tags(keywords: Iterable[str]) -> frozenset[str]:
    lowercase_keywords = map(str.lower, keywords)
    tags = frozenset(word for word in lowercase_keywords if not _SYSTEM_KEYWORD.fullmatch(word))
    # Most messages have no tags, and sharing one empty set saves memory.
    return tags or _NO_TAGS
