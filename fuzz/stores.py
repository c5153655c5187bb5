"""Opens a small store after mutating it. The fuzzer's input is a list of edits.

Corruption must result in a StoreError or a working store. A mutation with a recomputed checksum
may cause any Python exception or wrong answers, but never a memory error or a hang.
"""

import random
import shutil
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

from xxhash import xxh3_64_digest, xxh32_digest

from fuzz.workload import load_sample_documents, run_workload
from swiftfile import Filer, Tagger
from swiftfile.errors import StoreError
from swiftfile.store import journal, records, snapshot

_EDIT = struct.Struct("<IBB")  # position, operation, value
_TOKEN_BYTES = 16
_TABLES = ("entries", "removed", "labels", "state")


def generate_edit_seeds() -> Iterable[bytes]:
    generator = random.Random(0)
    return (generator.randbytes(1 + _EDIT.size * (1 + number % 3)) for number in range(200))


def check_corrupted_file(data: bytes) -> None:
    with _copy_base_store() as store:
        file = _choose_file(sorted(path for path in store.iterdir() if path.stat().st_size), data)
        file.write_bytes(_apply_edits(file.read_bytes(), data))
        with suppress(StoreError):
            _run_store_workload(store)


def check_forged_snapshot(data: bytes) -> None:
    with _copy_base_store() as store:
        file = _choose_file(sorted(store.glob("*.snapshot")), data)
        content = file.read_bytes()
        start = len(snapshot.FORMAT_HEADER) + _TOKEN_BYTES
        body = content[start : -snapshot.CHECKSUM_BYTES]
        assert content.endswith(xxh3_64_digest(body)), "the snapshot's layout has changed"
        body = _apply_edits(body, data)
        file.write_bytes(content[:start] + body + xxh3_64_digest(body))
        with suppress(Exception):
            _run_store_workload(store)


def check_forged_records(data: bytes) -> None:
    with _copy_base_store() as store:
        choice = data[0] if data else 0
        table = _TABLES[choice // 2 % len(_TABLES)]
        file = _choose_file([store / Filer.FILE, store / Tagger.FILE], data)
        with closing(sqlite3.connect(file)) as database:
            rows = database.execute(
                f"SELECT rowid, record FROM {table} ORDER BY rowid DESC"
            ).fetchall()
            row_id, record = rows[choice // (2 * len(_TABLES)) % len(rows)]
            body = record[records.CHECKSUM_BYTES :]
            assert record.startswith(xxh32_digest(body)), "the records' layout has changed"
            body = _apply_edits(body, data)
            database.execute(
                f"UPDATE {table} SET record = ? WHERE rowid = ?",
                (xxh32_digest(body) + body, row_id),
            )
            database.commit()
        with suppress(Exception):
            _run_store_workload(store)


def _choose_file(files: list[Path], data: bytes) -> Path:
    return files[data[0] % len(files) if data else 0]


def _apply_edits(original: bytes, data: bytes) -> bytes:
    content = bytearray(original)
    # An edit in the zeros of a new table tests little, so most edits target nonzero bytes.
    nonzero_offsets = _list_nonzero_offsets(original)
    for start in range(1, min(len(data) - _EDIT.size + 1, 16 * _EDIT.size), _EDIT.size):
        position, operation, value = _EDIT.unpack_from(data, start)
        if operation & 0x80:
            offset = position % len(original)
        else:
            offset = nonzero_offsets[position % len(nonzero_offsets)] + (operation >> 4)
        match operation & 0xF:
            case 0:
                del content[offset:]
            case 1 | 2:
                content[offset : offset + 4] = bytes([value]) * 4
            case 3 | 4 | 5 | 6 if offset < len(content):
                content[offset] ^= 1 << value % 8
            case _:
                content[offset : offset + 1] = bytes([value])
    return bytes(content)


@cache
def _list_nonzero_offsets(content: bytes) -> list[int]:
    return [offset for offset, byte in enumerate(content) if byte]


def _run_store_workload(store: Path) -> None:
    with Filer(store) as filer, Tagger(store) as tagger:
        run_workload(filer, tagger, load_sample_documents()[-1])


@contextmanager
def _copy_base_store() -> Iterator[Path]:
    with TemporaryDirectory() as temporary_directory:
        yield Path(shutil.copytree(_build_base_store(), Path(temporary_directory, "store")))


@cache
def _build_base_store() -> Path:
    """Return a store with a snapshot, and with later additions and removals in its journal."""
    store = Path(mkdtemp())
    *snapshot_documents, journal_document = load_sample_documents()[:25]
    with Filer(store) as filer, Tagger(store) as tagger:
        for number, document in enumerate(snapshot_documents):
            filer.learn(document, str(number % 6), chosen=number % 3 > 0)
            tagger.learn(document, {str(number % 3)})
        with patch.object(journal, "SNAPSHOT_CHANGE_COUNT", 1):
            filer.checkpoint()
            tagger.checkpoint()
        filer.forget(snapshot_documents[1], "1")
        tagger.forget(snapshot_documents[1])
        filer.learn(journal_document, "2")
        tagger.correct(journal_document, "2", True)
    assert len(list(store.glob("*.snapshot"))) == 2
    # The checks suppress errors, so an error that occurs without any edit must be raised here.
    _run_store_workload(Path(shutil.copytree(store, Path(mkdtemp(), "trial"))))
    return store
