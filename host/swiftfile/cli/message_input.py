"""Reads the messages that `suggest` and `learn --folder` take as arguments."""

import sys
from collections.abc import Iterator, Sequence
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import TYPE_CHECKING, cast

from swiftfile.cli.arguments import STDIN_PATH
from swiftfile.errors import MailError
from swiftfile.mail.limits import MAX_MESSAGE_BYTES
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

if TYPE_CHECKING:
    from swiftfile.mailboxes.sources import MessageSource

_DRAIN_CHUNK_BYTES = 1024 * 1024


def read_messages(path: Path) -> Iterator[tuple[str, Message]]:
    """Yield (display name, message) for a message file, an mbox file, a directory or STDIN_PATH.

    Raises MailError or OSError if `path` does not contain readable mail.
    """
    from swiftfile.mailboxes.mbox import has_multiple_messages, starts_with_separator

    if path.is_dir() or path.suffix == ".emlx":
        yield from _read_layout(path)
        return
    input_name = "Standard input" if path == STDIN_PATH else str(path)
    raw = _read_message_bytes(path, input_name)
    if path == STDIN_PATH or not path.is_file():
        # A pipe cannot be indexed, so it must contain a single message.
        if has_multiple_messages(raw):
            raise MailError(f"{input_name} has several messages. Give the mbox file by its name.")
    elif starts_with_separator(raw) and path.suffix.lower() != ".eml":
        yield from _read_mbox_file(path)
        return
    yield str(path), _parse_and_validate(raw, input_name)


def _read_message_bytes(path: Path, input_name: str) -> bytes:
    from swiftfile.mailboxes.compression import decompress_stream

    if path == STDIN_PATH:
        stream: BufferedReader = BufferedReader(cast(RawIOBase, sys.stdin.buffer))
    else:
        stream = path.open("rb")
    with stream:
        with decompress_stream(stream, input_name) as content:
            raw = content.read(MAX_MESSAGE_BYTES)
        # Drain a pipe, because a mail delivery agent treats a broken pipe as a failed delivery.
        if not stream.seekable():
            while stream.read(_DRAIN_CHUNK_BYTES):
                pass
    return raw


def _read_mbox_file(file: Path) -> Iterator[tuple[str, Message]]:
    from swiftfile.mailboxes.sources import MessageSource, StorageFormat

    return _read_sources([MessageSource(StorageFormat.MBOX, file)], earlier_errors=[])


def _read_layout(path: Path) -> Iterator[tuple[str, Message]]:
    from swiftfile.mailboxes.layout import Layout

    layout = Layout(path)
    is_empty = True
    for named_message in _read_sources(layout.sources, earlier_errors=layout.errors):
        is_empty = False
        yield named_message
    if is_empty and path.is_dir():
        raise MailError(f"{path} is a directory with no messages in it.")


def _read_sources(
    sources: Sequence[MessageSource], earlier_errors: Sequence[OSError]
) -> Iterator[tuple[str, Message]]:
    """Yield the messages of all readable `sources`, and then raise the first error, if any."""
    from swiftfile.mailboxes.entries import read_entries

    errors: list[OSError | MailError] = list(earlier_errors)
    for source in sources:
        try:
            entries = [entry for entry in source.entries if not entry.is_deleted]
            for entry, raw in read_entries(entries):
                yield str(entry), parse_message(raw)
        except (OSError, MailError) as error:
            errors.append(error)
        for file, reason in source.skipped_files.items():
            errors.append(MailError(f"{file} is {reason}."))
    if errors:
        raise errors[0]


def _parse_and_validate(raw: bytes, input_name: str) -> Message:
    """Parse `raw`. Raises MailError if it has none of the common mail headers."""
    message = parse_message(raw)
    if message.sender or message.to or message.subject or message.message_id or message.date:
        return message

    from swiftfile.mailboxes.detection import NOT_MAIL, describe_unsupported_format

    description = describe_unsupported_format(raw)
    if description != NOT_MAIL:
        raise MailError(f"{input_name} is {description}.")
    raise MailError(f"{input_name} is not a message. Expected headers such as From and Subject.")
