"""Keeps a model consistent with its SQLite database.

The database is the source of truth. It has one entry for each thing learned, with the message's
terms, so an entry can be removed without the message. The model is rebuilt from a snapshot and the
changes since that snapshot.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from swiftfile.errors import StoreError, StoreFull
from swiftfile.model.replay import EntryReader, Replay
from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.model.text.document import Document
from swiftfile.store import records
from swiftfile.store.database import acquire_lock, open_database, translate_error, translate_errors
from swiftfile.store.schema import Schema
from swiftfile.store.snapshot import read_snapshot, write_snapshot

_VERSION_1 = """
CREATE TABLE entries (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE removed (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE labels (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE state (name TEXT PRIMARY KEY, record BLOB NOT NULL)
"""
# No table changes. Release 0.1.0 must refuse these stores: it would take the Trash for a folder.
_VERSION_2 = ""
# No table changes. Release 0.2.0 must refuse these stores: an entry's metadata has more fields.
_VERSION_3 = ""
SCHEMA = Schema(_VERSION_1, _VERSION_2, _VERSION_3)

# A checkpoint writes a snapshot from this many changes on. Loading them takes about 30 ms.
SNAPSHOT_CHANGE_COUNT = 300


class Model(Protocol):
    """An entry's `metadata` says how it trains. A label's `record` names a folder or a tag."""

    @property
    def replay(self) -> Replay[Any]: ...
    def add(self, entry: int, metadata: Any, document: Document, should_train: bool) -> None: ...
    def remove(self, entry: int, metadata: Any, document: Document) -> None: ...
    def set_label(self, label: int, record: Any) -> None: ...
    def advance_replay(self, max_count: int | None, read_entry: EntryReader) -> None: ...
    def get_weights(self) -> Any: ...
    def set_weights(self, weights: Any) -> None: ...
    def save(self, writer: ArrayWriter) -> None: ...
    def load(self, reader: ArrayReader) -> None: ...


class Journal[M: Model]:
    """Every change is written to the database first, so a failed write leaves the model intact."""

    _last_entry: int  # the highest entry id that was ever used
    _last_snapshot_entry: int  # the highest one that the snapshot includes
    _change_count: int  # since the snapshot
    _are_weights_saved: bool

    def __init__(self, file: Path, create_model: Callable[[], M], readonly: bool) -> None:
        self._snapshot_file = file.with_suffix(".snapshot")
        self._create_model = create_model
        self._readonly = readonly
        self._is_closed = False
        self._has_erased_entries = False
        with ExitStack() as resources:
            if not readonly:
                resources.callback(acquire_lock(file.with_suffix(".lock")).close)
            self._database = open_database(file, SCHEMA, readonly=readonly)
            resources.callback(self._database.close)
            if not readonly:
                self._execute_write("PRAGMA secure_delete = ON")
            self._restore_model()
            self._resources = resources.pop_all()

    @cached_property
    def model(self) -> M:
        """A model that a failure left inconsistent is dropped, and rebuilt here on its next use."""
        self._restore_model()
        return self.model

    def add(self, metadata: object, document: Document) -> None:
        model = self.model
        entry = self._last_entry + 1
        record = records.pack_record((metadata, document.pack()))
        self._execute_write("INSERT INTO entries VALUES (?, ?)", entry, record)
        self._last_entry = entry
        self._change_count += 1
        self._are_weights_saved = False
        try:
            model.add(entry, metadata, document, should_train=True)
        except BaseException:
            del self.model
            self._execute_write("DELETE FROM entries WHERE id = ?", entry)
            raise

    def remove(self, entry: int) -> tuple[Any, Document]:
        """Remove `entry`, and return its metadata and document."""
        with self.batch():
            model = self.model
            metadata, document = self.read_entry(entry)
            if entry <= self._last_snapshot_entry:
                self._execute_write("INSERT INTO removed SELECT * FROM entries WHERE id = ?", entry)
            self._execute_write("DELETE FROM entries WHERE id = ?", entry)
            self._change_count += 1
            self._are_weights_saved = False
            model.remove(entry, metadata, document)
        return metadata, document

    def erase_entry(self, entry: int) -> Document:
        """Like `remove`, and after the next checkpoint no file contains the entry's terms."""
        self._has_erased_entries = True
        if entry <= self._last_snapshot_entry:
            self.mark_changed()
        _, document = self.remove(entry)
        return document

    def mark_changed(self) -> None:
        """Make the next checkpoint save the model, which has changed without a new entry."""
        self._change_count += SNAPSHOT_CHANGE_COUNT
        self._are_weights_saved = False

    def read_entry(self, entry: int) -> tuple[Any, Document]:
        """Return the metadata and the document of `entry`."""
        with translate_errors():
            query = "SELECT record FROM entries WHERE id = ?"
            row = self._database.execute(query, (entry,)).fetchone()
        if row is None and self._readonly:
            raise StoreError("the store has changed since it was opened for reading")
        return _unpack_entry(row[0] if row else None)

    def set_label(self, label: int, record: object) -> None:
        """A `record` of None frees the label."""
        if record is None:
            self._execute_write("DELETE FROM labels WHERE id = ?", label)
        else:
            self._execute_write(
                "REPLACE INTO labels VALUES (?, ?)", label, records.pack_record(record)
            )
        self.model.set_label(label, record)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Run one transaction. An exception rolls back the database and the model."""
        if not self._is_closed and self._database.in_transaction:
            yield
            return
        self._execute_write("BEGIN")
        try:
            yield
            self._commit()
        except BaseException:
            vars(self).pop("model", None)
            self._database.rollback()
            self._restore_model()
            raise

    def checkpoint(self) -> None:
        """Save the weights, and write a snapshot if there are enough changes."""
        if self._readonly or "model" not in vars(self):
            return
        if not self._are_weights_saved:
            self._write_state("weights", self.model.get_weights())
            self._are_weights_saved = True
        if self._database.in_transaction:
            return
        if self._change_count >= SNAPSHOT_CHANGE_COUNT:
            # Without a snapshot the next start is slower, but nothing is lost.
            with suppress(StoreFull):
                self._write_snapshot()
        if self._has_erased_entries:
            self._execute_write("PRAGMA wal_checkpoint(TRUNCATE)")
            self._has_erased_entries = False

    def clear(self) -> None:
        with self.batch():
            for table in ("entries", "removed", "labels", "state"):
                self._execute_write(f"DELETE FROM {table}")
            self._restore_model()
        self._snapshot_file.unlink(missing_ok=True)
        self.compact()

    def compact(self) -> None:
        """Release the disk space of removed entries."""
        if not self._database.in_transaction:
            self._execute_write("VACUUM")
            self._execute_write("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if not self._is_closed:
            with self._resources:
                try:
                    self.checkpoint()
                finally:
                    self._is_closed = True

    def _execute_write(self, statement: str, *values: object) -> None:
        if self._is_closed:
            raise StoreError("the store is closed")
        if self._readonly:
            raise StoreError("the store is open for reading only")
        try:
            self._database.execute(statement, values)
        except sqlite3.Error as error:
            raise translate_error(error) from error

    def _commit(self) -> None:
        # After some errors SQLite rolls back by itself, and the caller may have caught the error.
        if not self._database.in_transaction:
            raise StoreError("an earlier error undid the transaction")
        self._execute_write("COMMIT")

    def _write_state(self, name: str, value: object) -> None:
        """Store `value` together with the last entry that it reflects."""
        record = records.pack_record((self._last_entry, value))
        self._execute_write("REPLACE INTO state VALUES (?, ?)", name, record)

    def _read_state(self, name: str) -> Any:
        """Return (last entry, value) from `_write_state`, or (0, None)."""
        row = self._database.execute("SELECT record FROM state WHERE name = ?", (name,)).fetchone()
        return records.unpack_record(row[0]) if row else (0, None)

    def _write_snapshot(self) -> None:
        token = os.urandom(16)
        with translate_errors():
            write_snapshot(self._snapshot_file, token, self.model.save)
        with self.batch():
            self._write_state("snapshot", token)
            self._execute_write("DELETE FROM removed")
        self._last_snapshot_entry = self._last_entry
        self._change_count = 0

    def _restore_model(self) -> None:
        with translate_errors():
            # The savepoint gives one consistent view, even while another process writes.
            self._database.execute("SAVEPOINT restore")
            try:
                self._load_model()
            finally:
                if self._database.in_transaction:
                    self._database.execute("RELEASE restore")

    def _load_model(self) -> None:
        execute = self._database.execute
        last_snapshot_entry, token = self._read_state("snapshot")
        last_trained_entry, weights = self._read_state("weights")
        model = self._create_model()
        last_loaded_entry = last_snapshot_entry
        if not (token and read_snapshot(self._snapshot_file, token, model.load)):
            model = self._create_model()
            last_loaded_entry = 0
        for label, record in execute("SELECT id, record FROM labels"):
            model.set_label(label, records.unpack_record(record))
        if weights:
            model.set_weights(weights)

        change_count = 0
        removed_rows = execute("SELECT id, record FROM removed WHERE id <= ?", (last_loaded_entry,))
        for entry, record in removed_rows:
            model.remove(entry, *_unpack_entry(record))
            change_count += 1
        last_added_entry = 0
        added_rows = execute("SELECT id, record FROM entries WHERE id > ?", (last_loaded_entry,))
        for entry, record in added_rows:
            # If the process was killed before it saved the weights, the missing steps are repeated.
            model.add(entry, *_unpack_entry(record), entry > last_trained_entry)
            last_added_entry = entry
            change_count += 1

        self.model = model
        self._last_snapshot_entry = last_snapshot_entry
        self._last_entry = max(last_added_entry, last_snapshot_entry, last_trained_entry)
        self._change_count = change_count
        self._are_weights_saved = last_added_entry <= last_trained_entry


def _unpack_entry(record: object) -> tuple[Any, Document]:
    metadata, packed_document = records.unpack_record(record)
    return metadata, Document.unpack(packed_document)
