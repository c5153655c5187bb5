"""Verifies a Mach-O file's ad-hoc signature as macOS does: by hashing each page."""

import hashlib
import struct

_CODE_SIGNATURE = 0x1D
_CODE_DIRECTORY = 0xFADE0C02
_HASHES = {1: "sha1", 2: "sha256"}
_HEADER_BYTES = 32
_UNIVERSAL_MAGIC = b"\xca\xfe\xba\xbe"
_CPU_TYPES = {"x86_64": 0x01000007, "arm64": 0x0100000C}


def extract_architecture(machine, data):
    """Return the slice for `machine` from a thin or universal binary, or None."""
    slices = [data]
    if data.startswith(_UNIVERSAL_MAGIC):
        (count,) = struct.unpack_from(">I", data, 4)
        extents = [struct.unpack_from(">II", data, 16 + 20 * index) for index in range(count)]
        slices = [data[start : start + size] for start, size in extents]
    cpu_type = struct.pack("<I", _CPU_TYPES[machine])
    return next((candidate for candidate in slices if candidate[4:8] == cpu_type), None)


def verify_signature(code):
    """Return "valid", "invalid", or "none" if `code` is unsigned."""
    (command_count,) = struct.unpack_from("<I", code, 16)
    offset = _HEADER_BYTES
    for _ in range(command_count):
        kind, size, start = struct.unpack_from("<III", code, offset)
        if kind == _CODE_SIGNATURE:
            results = [
                _matches_page_hashes(directory, code[:start])
                for directory in _list_code_directories(code[start:])
            ]
            return "valid" if results and all(results) else "invalid"
        offset += size
    return "none"


def _list_code_directories(blobs):
    (count,) = struct.unpack_from(">I", blobs, 8)
    offsets = [struct.unpack_from(">I", blobs, 16 + 8 * index)[0] for index in range(count)]
    return [
        blobs[offset:]
        for offset in offsets
        if struct.unpack_from(">I", blobs, offset)[0] == _CODE_DIRECTORY
    ]


def _matches_page_hashes(directory, code):
    hash_offset, _, _, page_count, code_limit, size, kind, _, page_size_log2 = struct.unpack_from(
        ">5I4B", directory, 16
    )
    hashes = b"".join(
        hashlib.new(_HASHES[kind], code[offset : offset + (1 << page_size_log2)]).digest()[:size]
        for offset in range(0, len(code), 1 << page_size_log2)
    )
    return (
        code_limit == len(code)
        and hashes == directory[hash_offset : hash_offset + page_count * size]
    )
