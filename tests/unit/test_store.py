"""The store under kills, damage, a full disk and other processes."""

import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from synthetic_mail import learn_filings, make_mailbox, make_message

from swiftfile import Filer, Tagger
from swiftfile.errors import StoreBusy, StoreDamaged, StoreError, StoreFull, StoreTooNew
from swiftfile.store import database, journal, records

MAIL = make_mailbox(journal.SNAPSHOT_CHANGE_COUNT + 20)


@pytest.fixture
def store(tmp_path):
    learn_filings(Filer(tmp_path / "new" / "store"), MAIL).close()
    return tmp_path / "new" / "store"


def execute_sql(store, statement):
    with closing(sqlite3.connect(store / Filer.FILE, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_files_are_private_and_hold_no_text(store):
    with Filer(store) as filer, Tagger(store) as tagger:
        filer.learn(make_message("secretive", 900), "A")
        tagger.learn(make_message("secretive", 900), {"a"})
        files = list(store.iterdir())
        assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
        assert not any(b"secretive" in path.read_bytes() for path in files)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (store, store.parent)} == {0o700}


def test_a_newer_store_is_refused_and_untouched(store):
    execute_sql(store, "PRAGMA user_version = 99")
    expected = {path.name: path.read_bytes() for path in store.iterdir()}
    with pytest.raises(StoreTooNew, match="newer SwiftFile"):
        Filer(store)
    assert {path.name: path.read_bytes() for path in store.iterdir()} == expected


def test_filings_stored_without_weight_deltas_open_and_can_be_forgotten(store):
    with closing(sqlite3.connect(store / Filer.FILE)) as connection, connection:
        for entry, record in connection.execute("SELECT * FROM entries").fetchall():
            metadata, terms = records.unpack_record(record)
            record = records.pack_record((metadata[:3], terms))
            connection.execute("REPLACE INTO entries VALUES (?, ?)", (entry, record))
    (store / "folders.snapshot").write_bytes(b"swiftfile snapshot 1")
    with Filer(store) as filer:
        filer.forget(*MAIL[0])
        assert filer.centroids() == learn_filings(Filer(), MAIL[1:]).centroids()
        assert filer.suggest(make_message("tax", 900))[0].folder == "tax"


def test_a_start_reads_the_snapshot_not_the_entries(store):
    execute_sql(store, "UPDATE entries SET record = x'00'")
    with Filer(store) as filer:
        assert filer.centroids() == learn_filings(Filer(), MAIL).centroids()
        with pytest.raises(StoreDamaged):
            filer.forget(*MAIL[0])


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_snapshot_loses_nothing(store, seed):
    file = store / "folders.snapshot"
    random = Random(seed)
    data = bytearray(file.read_bytes())
    offset = int(len(data) * random.random() ** 3)
    data[offset] ^= 1 << random.randrange(8)
    file.write_bytes(data[: offset + 1] if seed % 2 else data)
    with Filer(store) as filer:
        assert filer.centroids() == learn_filings(Filer(), MAIL).centroids()


def test_an_outdated_snapshot_is_ignored(store):
    old_snapshot = (store / "folders.snapshot").read_bytes()
    later_mail = make_mailbox(len(MAIL), first_serial=1000)
    learn_filings(Filer(store), later_mail).close()
    (store / "folders.snapshot").write_bytes(old_snapshot)
    with Filer(store) as filer:
        assert filer.centroids() == learn_filings(Filer(), MAIL + later_mail).centroids()


def test_a_file_that_is_not_a_database_is_reported_as_damaged(tmp_path):
    (tmp_path / Filer.FILE).write_bytes(b"not a database" * 100)
    with pytest.raises(StoreDamaged):
        Filer(tmp_path)
    database.quarantine_database(tmp_path / Filer.FILE)
    with Filer(tmp_path) as filer:
        assert filer.folders() == {}


def test_one_writer_and_any_readers(store, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_SECONDS", 0)
    with Filer(store) as writer:
        writer.forget(*MAIL[0])
        with pytest.raises(StoreBusy):
            Filer(store)
        with Filer(store, readonly=True) as reader:
            assert reader.centroids() == writer.centroids()
            with pytest.raises(StoreError, match="reading only"):
                reader.learn(*MAIL[0])
            writer.forget(*MAIL[1])
            with pytest.raises(StoreError, match="has changed"):
                reader.document(MAIL[1][0].key)


def test_a_full_disk_undoes_the_batch_in_the_model_too(store):
    with Filer(store) as filer:
        expected = filer.centroids()
        filer._store.journal._database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreFull), filer.batch():
            filer.forget(*MAIL[0])
            learn_filings(filer, make_mailbox(500, first_serial=1000))
        assert filer.centroids() == expected


def test_clearing_leaves_no_terms_behind(store):
    terms = MAIL[5][0].pack()[16:60]
    assert terms in (store / Filer.FILE).read_bytes()
    with Filer(store) as filer:
        filer.clear()
        assert filer.folders() == {}
    assert not (store / "folders.snapshot").exists()
    assert not any(terms in path.read_bytes() for path in store.iterdir())


MOVE_SCRIPT = """
import itertools, sys
sys.path.append(".")
from synthetic_mail import make_mailbox
from swiftfile import Filer
from swiftfile.store import journal

journal.SNAPSHOT_CHANGE_COUNT = 10
mail = [document for document, _ in make_mailbox(50)]
with Filer(sys.argv[1]) as filer:
    for step in itertools.count(int(sys.argv[2])):
        with filer.batch():
            for folder in filer.folders_of(step % 50):
                filer.forget(step % 50, folder)
            filer.learn(mail[step % 50], f"F{step % 7}")
        print(step, flush=True)
        filer.checkpoint()
"""


def test_a_kill_at_any_moment_loses_nothing(tmp_path):
    mail = [document for document, _ in make_mailbox(50)]
    random = Random(0)
    last_step = -1

    def compute_centroids_after(step):
        moves = range(max(0, step - 49), step + 1)
        return learn_filings(
            Filer(), [(mail[move % 50], f"F{move % 7}") for move in moves]
        ).centroids()

    for _ in range(10):
        command = [sys.executable, "-c", MOVE_SCRIPT, tmp_path, str(last_step + 1)]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=Path(__file__).parent
        ) as process:
            output_lines = [process.stdout.readline() for _ in range(random.randrange(1, 80))]
            process.kill()
            last_step = int((b"".join(output_lines) + process.stdout.read()).split()[-1])
        with Filer(tmp_path, readonly=True) as filer:
            assert filer.centroids() in (
                compute_centroids_after(last_step),
                compute_centroids_after(last_step + 1),
            )


def test_a_changed_table_definition_is_reported_as_damage(store):
    file = store / Filer.FILE
    file.write_bytes(file.read_bytes().replace(b"labels (id INTEGER", b"labels (id INTEG9R"))
    with pytest.raises(StoreDamaged):
        Filer(store)
