"""Splits an mbox file into messages at its "From " separator lines.

The standard `mailbox.mbox` is not used because it opens the file for writing, loads each line
whole, and splits at every "From " line, although not every mail client escapes those in a body.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from swiftfile.mailboxes.compression import open_mail_file

_FIRST_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?\s*(From (?!\s*:)[^\n]*)")
_SEPARATOR_CANDIDATE = re.compile(rb"\n(From [^\n]{0,998})(?=\n(?:>From |[!-9;-~]{1,200}:))")
"""A "From " line that is followed by a header line."""
_STANDARD_SEPARATOR = re.compile(
    rb"From \S.{0,300}? [A-Z][a-z]{2},? +(?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4})"
    rb" +\d\d?:\d\d(?::\d\d)?(?: +(?:[A-Z]{1,5}|(?:GMT)?[+-]?\d{4}|remote from \S+))+\s*"
)
"""A sender and a complete date, as in "From ann@example.org Mon Jan  6 09:00:00 2025"."""
_THUNDERBIRD_SEPARATOR = re.compile(rb"From (?:-|- .*\d:\d\d.*)?\s*")
_LENIENT_SEPARATOR = re.compile(rb"From \S*(?: .*\d:\d\d.*)?\s*")
_GIT_PATCH_DATE = b" Mon Sep 17 00:00:00 2001"
_HEADER_BLOCK_WITH_MAIL_HEADER = re.compile(
    rb"(?:\n[^\r\n].*)*?\n(?:from|to|date|subject|received|return-path|message-id|x-mozilla-\w+):",
    re.IGNORECASE,
)
_ESCAPED_FROM_LINE = re.compile(rb"\n>(>*From )")
_CHUNK_BYTES = 1024 * 1024
_LOOKAHEAD_BYTES = 8192
"""Chunks overlap by this much, so that a separator and its headers are within one chunk."""


def starts_with_separator(data: bytes) -> bool:
    return _FIRST_SEPARATOR.match(data) is not None


def is_mbox_file(path: Path) -> bool:
    with open_mail_file(path) as stream:
        return starts_with_separator(stream.read(_LOOKAHEAD_BYTES))


def has_multiple_messages(data: bytes) -> bool:
    """Return whether `data` starts with a separator, and has a standard separator after it."""
    data = _convert_cr_line_endings(data)
    first_match = _FIRST_SEPARATOR.match(data)
    if first_match is None:
        return False
    return any(
        _STANDARD_SEPARATOR.fullmatch(candidate[1]) and _is_separator(candidate, first_match[1])
        for candidate in _SEPARATOR_CANDIDATE.finditer(data, first_match.end())
    )


def find_message_offsets(stream: BinaryIO) -> Iterator[int]:
    """Yield the start offset of each message, and finally the size of the file. It never seeks."""
    data = stream.read(_LOOKAHEAD_BYTES)
    first_match = _FIRST_SEPARATOR.match(_convert_cr_line_endings(data))
    first_separator = first_match[1] if first_match else b""
    chunk_offset = first_match.end() if first_match else 0
    data = data[chunk_offset:]
    yield 0
    while True:
        data += stream.read(_CHUNK_BYTES + _LOOKAHEAD_BYTES - len(data))
        chunk = _convert_cr_line_endings(data)
        for candidate in _SEPARATOR_CANDIDATE.finditer(chunk):
            # A candidate in the lookahead belongs to the next chunk.
            if candidate.start() < _CHUNK_BYTES and _is_separator(candidate, first_separator):
                yield chunk_offset + candidate.start(1)
        if len(chunk) <= _CHUNK_BYTES:
            yield chunk_offset + len(chunk)
            return
        chunk_offset += _CHUNK_BYTES
        data = data[_CHUNK_BYTES:]


def extract_message(data: bytes) -> bytes:
    """Return `data`, the bytes between two offsets, without the separator and ">From" escapes."""
    data = _convert_cr_line_endings(data)
    separator_end = data.find(b"\n", data.find(b"From "))
    raw = data[separator_end + 1 :]
    if b">From " in raw:
        return _ESCAPED_FROM_LINE.sub(rb"\n\1", raw)
    return raw


def _convert_cr_line_endings(data: bytes) -> bytes:
    """Convert CR to LF if there is no LF. Eudora and other classic Mac OS clients used CR only."""
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _is_separator(candidate: re.Match[bytes], first_separator: bytes) -> bool:
    """Return whether `candidate` starts a message, in a file that starts with `first_separator`."""
    line = candidate[1]
    if _STANDARD_SEPARATOR.fullmatch(line):
        # Git starts each patch with a separator that has a fixed date, and mail can quote patches.
        return _GIT_PATCH_DATE not in line or _GIT_PATCH_DATE in first_separator

    # A sentence can match the lenient pattern, so it applies only if the file starts that way.
    is_strict_file = bool(
        _STANDARD_SEPARATOR.fullmatch(first_separator)
        or _THUNDERBIRD_SEPARATOR.fullmatch(first_separator)
    )
    pattern = _THUNDERBIRD_SEPARATOR if is_strict_file else _LENIENT_SEPARATOR
    if not pattern.fullmatch(line):
        return False
    search_end = candidate.end() + _LOOKAHEAD_BYTES // 2
    return bool(_HEADER_BLOCK_WITH_MAIL_HEADER.match(candidate.string, candidate.end(), search_end))
