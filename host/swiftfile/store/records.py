"""Encodes records as msgpack with a checksum, because SQLite does not detect a changed byte."""

from typing import Any

import msgpack
from xxhash import xxh32_digest

from swiftfile.errors import StoreDamaged

CHECKSUM_BYTES = 4


def pack_record(value: object) -> bytes:
    body: bytes = msgpack.packb(value, unicode_errors="surrogatepass")
    return xxh32_digest(body) + body


def unpack_record(record: object) -> Any:
    if not isinstance(record, bytes | bytearray):
        raise StoreDamaged("the store is damaged (a record is missing)")
    body = memoryview(record)[CHECKSUM_BYTES:]
    if xxh32_digest(body) != record[:CHECKSUM_BYTES]:
        raise StoreDamaged("the store is damaged (a record fails its checksum)")
    return msgpack.unpackb(body, strict_map_key=False, unicode_errors="surrogatepass")
