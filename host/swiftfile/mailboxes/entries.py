"""The location of a message on disk, and functions that read messages by location."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from swiftfile.errors import MailError
from swiftfile.mail.limits import MAX_MESSAGE_BYTES
from swiftfile.mailboxes import mbox
from swiftfile.mailboxes.compression import open_mail_file

_MAX_HEADER_BLOCK_BYTES = 64 * 1024
_INITIAL_READ_BYTES = 64 * 1024
_BLANK_LINE = re.compile(rb"\n\r?\n")


class MessageEntry(NamedTuple):
    """The byte range of one message in a decompressed file, with its mail client's flags."""

    file: str
    """A string, because creating a `Path` for each message is as slow as opening the file."""
    start_offset: int
    end_offset: int
    mbox_index: int = 0
    """The 1-based index in an mbox file, or 0 if the file contains only this message."""
    tags: frozenset[str] = frozenset()
    is_deleted: bool = False
    """Whether the message is flagged as deleted, and remains only until the next compaction."""

    def __str__(self) -> str:
        return f"{self.file}:{self.mbox_index}" if self.mbox_index else self.file


def read_entries(
    entries: Iterable[MessageEntry], max_bytes: int = MAX_MESSAGE_BYTES
) -> Iterator[tuple[MessageEntry, bytes]]:
    """Yield each entry with the first `max_bytes` of its message.

    A missing file is skipped, because a running mail client may have moved it. Raises
    FileNotFoundError for a broken link, and MailError if an mbox file changed after indexing.
    """
    for file, file_entries in groupby(entries, lambda entry: entry.file):
        try:
            with open_mail_file(file) as stream:
                for entry in file_entries:
                    yield entry, _read_entry(stream, entry, max_bytes)
        except FileNotFoundError:
            if Path(file).is_symlink():
                raise


def _read_entry(stream: BinaryIO, entry: MessageEntry, max_bytes: int) -> bytes:
    stream.seek(entry.start_offset)
    data = _read_bounded(stream, min(entry.end_offset - entry.start_offset, max_bytes))
    if not entry.mbox_index:
        return data
    if entry.end_offset and not mbox.starts_with_separator(data):
        raise MailError(f"{entry.file} changed while it was read. Try again.")
    return mbox.extract_message(data)


def _read_bounded(stream: BinaryIO, max_bytes: int) -> bytes:
    """Like `stream.read(max_bytes)`, which would allocate `max_bytes` for a small message too."""
    data = stream.read(min(max_bytes, _INITIAL_READ_BYTES))
    if len(data) == _INITIAL_READ_BYTES:
        data += stream.read(max_bytes - len(data))
    return data


def read_header_blocks(entries: Iterable[MessageEntry]) -> Iterator[tuple[MessageEntry, bytes]]:
    """Yield each entry with its raw headers. A newline precedes every header, even the first."""
    for entry, data in read_entries(entries, _MAX_HEADER_BLOCK_BYTES):
        blank_line = _BLANK_LINE.search(data, 1)
        header_block = data[: blank_line.start()] if blank_line else data
        yield entry, b"\n" + header_block


def find_raw_header(header_block: bytes, name: bytes) -> bytes:
    """Return the unfolded but undecoded value of the header `name`, or b"" if it is missing.

    This is much faster than parsing the message, which matters when sorting a large folder.
    """
    match = re.search(rb"(?i)\n%b:(.*(?:\n[ \t].*)*)" % name, header_block)
    return b" ".join(match[1].split()) if match else b""
