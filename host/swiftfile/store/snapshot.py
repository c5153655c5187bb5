"""A file with a model's arrays, so that a start need not load every entry.

It is only a cache. A snapshot that is missing, damaged or out of date is ignored.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from xxhash import xxh3_64

from swiftfile.errors import StoreDamaged
from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.store.database import create_private_file

# Increment the number when any model's `save` changes.
FORMAT_HEADER = f"swiftfile snapshot 4 {sys.byteorder} {sys.platform}\n".encode()
CHECKSUM_BYTES = 8


def write_snapshot(file: Path, token: bytes, save_model: Callable[[ArrayWriter], None]) -> None:
    """Replace `file` atomically. `token` ties the snapshot to a state of the database."""
    temporary_file = file.with_suffix(".draft")
    checksum = xxh3_64()
    try:
        create_private_file(temporary_file)
        with temporary_file.open("wb") as stream:

            def write_data(data: memoryview) -> None:
                checksum.update(data)
                stream.write(data)

            stream.write(FORMAT_HEADER + token)
            save_model(ArrayWriter(write_data))
            stream.write(checksum.digest())
        temporary_file.replace(file)
    finally:
        temporary_file.unlink(missing_ok=True)


def read_snapshot(file: Path, token: bytes, load_model: Callable[[ArrayReader], None]) -> bool:
    """Return whether `file` was valid and had `token`. If not, the model must be discarded."""
    header = FORMAT_HEADER + token
    checksum = xxh3_64()
    try:
        with file.open("rb") as stream:

            def read_into(buffer: memoryview) -> int:
                byte_count = stream.readinto(buffer)
                checksum.update(buffer)
                return byte_count

            body_size = os.fstat(stream.fileno()).st_size - len(header) - CHECKSUM_BYTES
            if body_size < 0 or stream.read(len(header)) != header:
                return False
            load_model(ArrayReader(read_into, body_size))
            return stream.read(CHECKSUM_BYTES + 1) == checksum.digest()
    except OSError, StoreDamaged, ValueError, TypeError:
        return False
