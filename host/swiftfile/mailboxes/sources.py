"""Indexes the messages in one mbox file, or in one directory of message files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from swiftfile.errors import MailError
from swiftfile.mail.limits import MAX_MESSAGE_BYTES
from swiftfile.mailboxes import detection, mbox
from swiftfile.mailboxes.compression import (
    DAMAGED,
    DecompressionError,
    open_mail_file,
    verify_compressed_file,
)
from swiftfile.mailboxes.entries import MessageEntry, read_header_blocks
from swiftfile.mailboxes.flags import apply_header_flags, parse_maildir_flags, read_dovecot_keywords

_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_DELETED_BIT = 0x2
_MAX_EMLX_LENGTH_LINE_BYTES = 16
_MAX_EMLX_PROPERTY_LIST_BYTES = 64 * 1024
_MAX_SEEK_OFFSET = 2**40
"""A corrupt length could exceed the largest offset that the file system accepts."""


class StorageFormat(Enum):
    """How messages are stored on disk. The values are displayed to the user."""

    MBOX = "mbox files"
    MAILDIR = "Maildirs"
    MH = "MH folders"
    MESSAGE_FILES = "folders of message files"
    APPLE_MAIL = "Apple Mail folders"
    TAKEOUT = "a Gmail Takeout"


@dataclass
class MessageSource:
    """An mbox file, or a directory with one file for each message."""

    format: StorageFormat
    path: Path
    files: Sequence[str] = ()
    """The paths of the message files. Empty for an mbox file."""
    has_missing_files: bool = False
    """Whether some of `files` no longer existed, or were skipped, when `entries` was computed."""
    skipped_files: dict[str, str] = field(default_factory=dict)
    """For each of `files` that is no readable message, a reason that completes "FILE is ..."."""
    warning: str = ""

    @cached_property
    def entries(self) -> list[MessageEntry]:
        """All messages, including deleted ones. Raises OSError or MailError on a read error."""
        entries = []
        read_count = 0
        for entry, header_block in read_header_blocks(self._locate_messages()):
            if not entry.mbox_index and detection.is_binary(header_block):
                reason = detection.describe_unsupported_format(header_block.removeprefix(b"\n"))
                self.skipped_files[entry.file] = reason
                continue
            read_count += 1
            if header_block.strip() and not _is_imap_metadata_message(header_block):
                entries.append(apply_header_flags(entry, header_block))
        self.has_missing_files = read_count < len(self.files)
        return entries

    def _locate_messages(self) -> Iterator[MessageEntry]:
        if self.format in (StorageFormat.MBOX, StorageFormat.TAKEOUT):
            return _locate_mbox_messages(self.path)
        return _locate_message_files(self.path, filter(self._check_compression, self.files))

    def _check_compression(self, file: str) -> bool:
        """Return whether `file` is intact, so that one damaged message does not fail its folder."""
        try:
            verify_compressed_file(file, MAX_MESSAGE_BYTES)
        except DecompressionError:
            self.skipped_files[file] = DAMAGED
            return False
        except FileNotFoundError:
            pass  # `read_entries` distinguishes a moved message from a broken link.
        return True


def _locate_mbox_messages(file: Path) -> Iterator[MessageEntry]:
    with open_mail_file(file) as stream:
        offsets = list(mbox.find_message_offsets(stream))
    for mbox_index, (start_offset, end_offset) in enumerate(pairwise(offsets), 1):
        yield MessageEntry(str(file), start_offset, end_offset, mbox_index)


def _locate_message_files(directory: Path, files: Iterable[str]) -> Iterator[MessageEntry]:
    keywords = read_dovecot_keywords(directory)
    for file in files:
        if file.endswith(".emlx"):
            yield _locate_emlx_message(file)
        else:
            tags, is_deleted = parse_maildir_flags(file, keywords)
            yield MessageEntry(file, 0, MAX_MESSAGE_BYTES, tags=tags, is_deleted=is_deleted)


def _locate_emlx_message(file: str) -> MessageEntry:
    """An Apple Mail file has a line with the message's length, the message, and a property list."""
    with Path(file).open("rb") as stream:
        length_line = stream.readline(_MAX_EMLX_LENGTH_LINE_BYTES)
        if not length_line.strip().isdigit():
            raise MailError(f"{file} is damaged. Expected its length on the first line.")
        start_offset = len(length_line)
        end_offset = start_offset + int(length_line)
        stream.seek(min(end_offset, _MAX_SEEK_OFFSET))
        match = _EMLX_FLAGS.search(stream.read(_MAX_EMLX_PROPERTY_LIST_BYTES))
    flags = int(match[1]) if match else 0
    return MessageEntry(file, start_offset, end_offset, is_deleted=bool(flags & _EMLX_DELETED_BIT))


def _is_imap_metadata_message(header_block: bytes) -> bool:
    """Dovecot and Alpine store an mbox file's UID counters in a hidden pseudo-message."""
    return b"\nX-IMAP: " in header_block and b"FOLDER INTERNAL DATA" in header_block
