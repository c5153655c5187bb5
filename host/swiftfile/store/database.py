"""Opens private, versioned SQLite files. All statements work in SQLite 3.34."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from errno import EDQUOT, ENOSPC
from pathlib import Path

from swiftfile.errors import StoreBusy, StoreDamaged, StoreError, StoreFull, StoreTooNew
from swiftfile.paths import path_exists
from swiftfile.store.connection import open_connection
from swiftfile.store.schema import Schema, get_version

BUSY_TIMEOUT_SECONDS = 5.0
# With SQLite's default of 1,000 pages, waiting for the disk takes a tenth of the time to learn.
WAL_CHECKPOINT_PAGES = 4000

_ERRORS_BY_CODE: dict[int, tuple[type[StoreError], str]] = {
    sqlite3.SQLITE_BUSY: (StoreBusy, "another process is using the store"),
    sqlite3.SQLITE_FULL: (StoreFull, "the disk is full"),
    sqlite3.SQLITE_READONLY: (StoreError, "the store is write-protected"),
    sqlite3.SQLITE_CORRUPT: (StoreDamaged, "the store is damaged"),
    sqlite3.SQLITE_NOTADB: (StoreDamaged, "the store is damaged"),
}


def translate_error(error: Exception) -> StoreError:
    """Return the StoreError for an error from SQLite or the file system."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if isinstance(error, OSError) and error.errno in (ENOSPC, EDQUOT):
        code = sqlite3.SQLITE_FULL
    # An error message that quotes a damaged schema is not valid UTF-8. "unsupported file format"
    # means a damaged header, but has the generic error code.
    elif isinstance(error, UnicodeDecodeError) or str(error) == "unsupported file format":
        code = sqlite3.SQLITE_CORRUPT
    error_class, cause = _ERRORS_BY_CODE.get(code, (StoreError, "the store cannot be used"))
    return error_class(f"{cause} ({error})")


@contextmanager
def translate_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
        raise translate_error(error) from error


def create_private_file(file: Path) -> None:
    """Create `file` and its parent directories, accessible to their owner only."""
    for directory in reversed(file.parents):
        if directory.is_file():
            raise StoreError(f"a store is a directory, but {directory} is a file")
        if not directory.is_dir():
            directory.mkdir(0o700, exist_ok=True)
    # Closing a file drops this process's locks on it, so an existing file is not opened.
    if not file.exists():
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))


def open_database(file: Path, schema: Schema, *, readonly: bool = False) -> sqlite3.Connection:
    """Open a database in autocommit mode, at the schema's version. A writer creates or upgrades it.

    A commit survives a kill of the process. A power failure can roll back the last transactions.
    """
    with translate_errors(), ExitStack() as on_error:
        database = _open_for_reading(file) if readonly else _open_for_writing(file)
        on_error.callback(database.close)
        is_outdated = _get_verified_version(database, file, schema) < schema.version
        if not readonly:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute(f"PRAGMA wal_autocheckpoint = {WAL_CHECKPOINT_PAGES}")
        elif is_outdated:
            # The release that wrote the file may still be running, so a reader upgrades a copy.
            with closing(database) as original:
                database = open_connection(None, BUSY_TIMEOUT_SECONDS, "")
                on_error.callback(database.close)
                original.backup(database)
        if is_outdated:
            schema.upgrade(database)
        on_error.pop_all()
        return database


def check_version(file: Path, schema: Schema) -> None:
    """Raise StoreTooNew if a later release wrote the file. This upgrades nothing."""
    with translate_errors(), closing(_open_for_reading(file)) as database:
        _check_not_newer(get_version(database), file, schema)


def check_integrity(file: Path) -> None:
    """Read the whole file, and raise StoreDamaged if its structure is broken."""
    with translate_errors(), closing(_open_for_reading(file)) as database:
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise StoreDamaged("the store is damaged (SQLite's integrity check failed)")


def acquire_lock(file: Path) -> sqlite3.Connection:
    """Lock `file` exclusively, until the result is closed or the process ends."""
    with translate_errors(), ExitStack() as on_error:
        connection = _open_for_writing(file)
        on_error.callback(connection.close)
        # The lock file is always empty. Any content would be reported as a damaged store.
        if file.stat().st_size:
            os.truncate(file, 0)
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
        on_error.pop_all()
        return connection


def quarantine_database(file: Path) -> None:
    """Rename a damaged database to NAME.damaged, so that a new one can be created."""
    with translate_errors():
        for suffix in ("", "-wal", "-shm"):
            source = file.with_name(file.name + suffix)
            if source.exists():
                source.replace(file.with_name(f"{file.name}.damaged{suffix}"))


def _open_for_writing(file: Path) -> sqlite3.Connection:
    if read_only_path := _find_read_only_path(file):
        raise StoreError(f"{read_only_path} is read-only, so the store can be read but not changed")
    create_private_file(file)
    return open_connection(file, BUSY_TIMEOUT_SECONDS, "mode=rw")


def _open_for_reading(file: Path) -> sqlite3.Connection:
    if file.parent.is_file():
        raise StoreError(f"a store is a directory, but {file.parent} is a file")
    if not path_exists(file):
        return open_connection(None, BUSY_TIMEOUT_SECONDS, "")
    if not os.access(file, os.R_OK):
        raise StoreError(f"there is no permission to read {file}")
    if not _find_read_only_path(file):
        # With mode=ro, the write-ahead log and its index would remain after the reader closes.
        return open_connection(file, BUSY_TIMEOUT_SECONDS, "mode=rw")
    log, index = (file.with_name(file.name + suffix) for suffix in ("-wal", "-shm"))
    if not log.exists():
        # SQLite would have to create a log in order to read, unless the file is immutable.
        return open_connection(file, BUSY_TIMEOUT_SECONDS, "immutable=1")
    if not (index.exists() or os.access(file.parent, os.W_OK)):
        raise StoreError(
            f"the store in {file.parent} was not closed, and is write-protected; "
            "copy it to a writable directory"
        )
    return open_connection(file, BUSY_TIMEOUT_SECONDS, "mode=ro")


def _find_read_only_path(file: Path) -> Path | None:
    for path in (file.parent, file):
        if path.exists() and not os.access(path, os.W_OK):
            return path
    return None


def _get_verified_version(database: sqlite3.Connection, file: Path, schema: Schema) -> int:
    # The transaction gives one consistent view, even while another process upgrades the file.
    database.execute("BEGIN")
    with database:
        version = get_version(database)
        _check_not_newer(version, file, schema)
        if not schema.matches_tables(database, version):
            raise StoreDamaged("the store is damaged (a table's definition has changed)")
    return version


def _check_not_newer(version: int, file: Path, schema: Schema) -> None:
    if version > schema.version:
        raise StoreTooNew(f"{file} is from a newer SwiftFile; update SwiftFile to use it")
