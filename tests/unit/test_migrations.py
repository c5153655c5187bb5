"""Schema migrations are applied once each, and atomically."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from swiftfile.errors import StoreDamaged, StoreError, StoreTooNew
from swiftfile.store.database import open_database
from swiftfile.store.schema import Schema

VERSION_1 = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('first')"
VERSION_2 = "ALTER TABLE notes ADD COLUMN size INTEGER; CREATE TABLE more (id INTEGER PRIMARY KEY)"


def migrate_to_version_3(database):
    database.execute("UPDATE notes SET size = length(text)")


@pytest.fixture
def old_file(tmp_path):
    with closing(open_database(tmp_path / "old.sqlite", Schema(VERSION_1))) as database:
        database.execute("INSERT INTO notes VALUES ('kept')")
    return tmp_path / "old.sqlite"


def read_notes(file, *migrations, readonly=False):
    with closing(open_database(file, Schema(*migrations), readonly=readonly)) as database:
        return database.execute("SELECT * FROM notes").fetchall()


def test_only_missing_migrations_run_and_the_older_release_then_refuses_the_file(old_file):
    assert read_notes(old_file, VERSION_1, VERSION_2) == [("first", None), ("kept", None)]
    assert read_notes(old_file, VERSION_1, VERSION_2, migrate_to_version_3) == [
        ("first", 5),
        ("kept", 4),
    ]
    with pytest.raises(StoreTooNew):
        read_notes(old_file, VERSION_1, VERSION_2)


def test_a_reader_sees_an_old_file_upgraded_and_leaves_it_to_its_release(old_file):
    before = old_file.read_bytes()
    assert read_notes(old_file, VERSION_1, VERSION_2, migrate_to_version_3, readonly=True) == [
        ("first", 5),
        ("kept", 4),
    ]
    assert [file.read_bytes() for file in old_file.parent.iterdir()] == [before]


def test_a_failed_migration_rolls_back_all_and_is_not_reported_as_damage(old_file):
    def fail_migration(database):
        if ("kept", None) in database.execute("SELECT * FROM notes").fetchall():
            database.execute("SELECT nonsense")

    with pytest.raises(StoreError, match="no such column") as raised:
        read_notes(old_file, VERSION_1, VERSION_2, fail_migration)
    assert raised.type is StoreError
    assert read_notes(old_file, VERSION_1) == [("first",), ("kept",)]


UPGRADE_SCRIPT = f"""
import sys
from pathlib import Path
from swiftfile.store.database import open_database
from swiftfile.store.schema import Schema

def block_migration(database):
    # With a cache of one page, the uncommitted change is written to disk.
    database.execute("PRAGMA cache_size = 1")
    database.execute("UPDATE notes SET text = zeroblob(1000000)")
    print(flush=True)
    input()

open_database(Path(sys.argv[1]), Schema({VERSION_1!r}, {VERSION_2!r}, block_migration))
"""


def test_a_kill_during_an_upgrade_leaves_the_old_version(old_file):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", UPGRADE_SCRIPT, old_file], **pipes) as process:
        assert process.stdout.readline()
        assert Path(f"{old_file}-wal").stat().st_size > 1_000_000
        assert read_notes(old_file, VERSION_1, readonly=True) == [("first",), ("kept",)]
        process.kill()
    assert read_notes(old_file, VERSION_1) == [("first",), ("kept",)]
    assert read_notes(old_file, VERSION_1, VERSION_2, migrate_to_version_3) == [
        ("first", 5),
        ("kept", 4),
    ]


@pytest.mark.parametrize("version", [-1, 0, 2])
def test_a_version_that_does_not_match_the_tables_is_damage(old_file, version):
    with closing(sqlite3.connect(old_file)) as database:
        database.execute(f"PRAGMA user_version = {version}")
    with pytest.raises(StoreDamaged):
        read_notes(old_file, VERSION_1, VERSION_2)
