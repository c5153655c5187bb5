"""Reads mail files that may be compressed, with the standard library's decompressors.

The format is identified by its magic number, because Dovecot compresses a message's file without
changing its name.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from swiftfile.errors import MailError

DAMAGED = "compressed and damaged"
COMPRESSION_SUFFIX = re.compile(r"(?<=.)\.(gz|bz2|xz|zst)$", re.IGNORECASE)

# Each group has the name of a module in the `compression` package.
_MAGIC_NUMBER = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<lzma>\xfd7zXZ\x00)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_MAGIC_NUMBER_BYTES = 10
_BUFFER_BYTES = 512
"""Larger reads bypass the buffer, so a small one avoids a second copy of each message."""


class DecompressionError(MailError):
    """A compressed file is truncated or corrupt."""


def is_compressed_file(file: str | Path) -> bool:
    with open(file, "rb", buffering=0) as stream:
        return _MAGIC_NUMBER.match(stream.read(_MAGIC_NUMBER_BYTES)) is not None


def verify_compressed_file(file: str, max_bytes: int) -> None:
    """Raise DecompressionError if `file` is compressed, and its first `max_bytes` are damaged."""
    if is_compressed_file(file):
        with open_mail_file(file) as stream:
            stream.seek(max_bytes)


@contextmanager
def open_mail_file(file: str | Path) -> Iterator[BinaryIO]:
    """Yield the decompressed content of `file`. Seeking backward in it can be slow."""
    with open(file, "rb", buffering=_BUFFER_BYTES) as stream:
        assert isinstance(stream, BufferedReader)
        with decompress_stream(stream, str(file)) as content:
            yield content


@contextmanager
def decompress_stream(stream: BufferedReader, name: str) -> Iterator[BinaryIO]:
    """Yield `stream`, or its decompressor. A read raises DecompressionError, which cites `name`."""
    match = _MAGIC_NUMBER.match(stream.peek(_MAGIC_NUMBER_BYTES))
    if match is None:
        yield stream
        return

    # These imports take as long as a suggestion for several messages.
    import zlib
    from compression import lzma, zstd

    try:
        with import_module(f"compression.{match.lastgroup}").open(stream) as content:
            yield content
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise DecompressionError(f"{name} is {DAMAGED}: {error}.") from error
