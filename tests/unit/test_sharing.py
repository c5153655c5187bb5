"""A store that threads or forked children share, in the home directory, or on read-only media."""

import gc
import inspect
import os
import shutil
import signal
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event, Thread

import pytest
from synthetic_mail import learn_filings, make_mailbox, make_message

from swiftfile import Filer, Tagger
from swiftfile.errors import StoreError, StoreForked
from swiftfile.mailboxes.mailbox import Mailbox

MAIL = make_mailbox(400)
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")


@pytest.fixture
def frequent_thread_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def test_threads_share_a_filer_and_a_tagger(tmp_path, frequent_thread_switches):
    def learn_and_correct(mail):
        for document, topic in mail:
            filer.learn(document, f"wrong {document.key % 5}")
            filer.suggest(document)
            filer.forget(document, f"wrong {document.key % 5}")
            filer.learn(document, topic)
            tagger.correct(document, "wrong", True)
            tagger.suggest(document)
            tagger.learn(document, {topic})

    with Filer(tmp_path) as filer, Tagger(tmp_path) as tagger, ThreadPoolExecutor(4) as pool:
        list(pool.map(learn_and_correct, [MAIL[start::4] for start in range(4)]))
    with Filer(tmp_path) as filer, Tagger(tmp_path) as tagger:
        assert filer.centroids() == learn_filings(Filer(), MAIL).centroids()
        assert tagger.tags() == filer.folders()


def test_a_failed_batch_does_not_roll_back_another_threads_change(tmp_path):
    with Tagger(tmp_path) as tagger:
        other_thread = Thread(target=tagger.learn, args=(MAIL[1][0], {"kept"}))
        with pytest.raises(KeyError), tagger.batch():
            tagger.learn(MAIL[0][0], {"undone"})
            other_thread.start()
            other_thread.join(0.05)
            raise KeyError
        other_thread.join()
        assert tagger.tags() == {"kept": 1}


class LockAcquired(Exception):
    pass


class RaisingLock:
    def __enter__(self):
        raise LockAcquired

    def __exit__(self, *exception):
        pass


@pytest.mark.parametrize("model_class", [Filer, Tagger])
def test_every_public_method_takes_the_lock(model_class, monkeypatch):
    model = model_class()
    monkeypatch.setattr(model, "_lock", RaisingLock())
    for name, method in inspect.getmembers(model, inspect.ismethod):
        parameters = inspect.signature(method).parameters.values()
        arguments = [
            {"folder": "Folder", "count": 1}.get(parameter.name, MAIL[0][0])
            for parameter in parameters
            if parameter.default is parameter.empty
        ]
        if not name.startswith("_"):
            with pytest.raises(LockAcquired), method(*arguments):
                pass


def run_in_child(function):
    """Return whether `function` returns without an exception in a forked child."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(30)  # a deadlock must fail the test
    try:
        function()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


@needs_fork
def test_a_forked_child_can_rank_but_not_use_the_files(tmp_path):
    def check_in_child():
        assert filer.suggest(make_message("tax", 900))[0].folder == "tax"
        for change in (
            lambda: filer.learn(make_message("tax", 900), "tax"),
            lambda: filer.forget(*MAIL[0]),
            filer.clear,
            lambda: Filer(tmp_path),
            lambda: Filer(tmp_path, readonly=True),
        ):
            with pytest.raises(StoreForked, match="forked"):
                change()
        assert filer.centroids() == expected
        filer.checkpoint()
        filer.close()
        learn_filings(in_memory, MAIL[:5])
        learn_filings(Filer(tmp_path / "own"), MAIL[:5]).close()

    def stat_files():
        # Reading one would drop this process's locks on it.
        return {
            file: (file.stat().st_size, file.stat().st_mtime_ns) for file in tmp_path.glob("*.*")
        }

    in_memory = Filer()
    with learn_filings(Filer(tmp_path), MAIL) as filer:
        before = stat_files()
        expected = filer.centroids()
        assert run_in_child(check_in_child)
        assert stat_files() == before
    assert run_in_child(lambda: Filer(tmp_path).close())


@needs_fork
def test_a_child_that_aborts_the_parents_batch_does_not_roll_it_back(tmp_path):
    def abort_batch():
        batch.__exit__(KeyError, KeyError(), None)

    def check_in_child():
        with pytest.raises(StoreForked):
            abort_batch()
        # As at the interpreter's exit, which frees the connections.
        vars(filer._store.journal).clear()
        gc.collect()

    with learn_filings(Filer(tmp_path), MAIL[:10]) as filer:
        filer._store.journal._database.execute("PRAGMA cache_size = 1")
        with (batch := filer.batch()):
            learn_filings(filer, MAIL)
            assert run_in_child(check_in_child)
        with Filer(tmp_path, readonly=True) as reader:
            assert reader.centroids() == learn_filings(Filer(), MAIL).centroids()


@needs_fork
def test_a_child_does_not_wait_for_a_lock_that_a_parent_thread_held():
    def hold_lock():
        with tagger.batch():
            lock_is_held.set()
            child_has_exited.wait()

    def check_in_child():
        with pytest.raises(StoreForked, match="another thread"):
            tagger.tags()

    tagger = Tagger()
    lock_is_held = Event()
    child_has_exited = Event()
    Thread(target=hold_lock).start()
    lock_is_held.wait()
    has_succeeded = run_in_child(check_in_child)
    child_has_exited.set()
    assert has_succeeded


def test_a_tilde_expands_to_the_home_directory(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Filer("~/mail 100%25 #1").close()
    assert (tmp_path / "home/mail 100%25 #1" / Filer.FILE).stat().st_size
    assert not (tmp_path / "~").exists()


@pytest.mark.parametrize("readonly", [False, True])
def test_a_file_at_the_store_path_is_reported(tmp_path, readonly):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="file is a file"):
        Filer(tmp_path / "file", readonly=readonly)


@needs_fork
def test_an_inaccessible_path_is_not_treated_as_missing(tmp_path):
    def check_in_child():
        if os.getuid() == 0:
            os.setuid(65534)  # root may read anything
        with pytest.raises(StoreError, match=r"(?i)permission"):
            Filer(tmp_path, readonly=True)
        with pytest.raises(PermissionError):
            Mailbox(tmp_path / "Inbox")

    learn_filings(Filer(tmp_path), MAIL).close()
    tmp_path.chmod(0)
    try:
        assert run_in_child(check_in_child)
    finally:
        tmp_path.chmod(0o700)


@needs_fork
@pytest.mark.parametrize("state", ["closed", "killed", "killed, without the log's index"])
@pytest.mark.parametrize("directory_mode", [0o555, 0o777])
def test_a_write_protected_store_can_be_read(tmp_path, state, directory_mode):
    def check_in_child():
        if os.getuid() == 0:
            os.setuid(65534)  # root may write to anything
        with pytest.raises(StoreError, match=f"{copy}.* is read-only"):
            Filer(copy)
        if "index" in state and directory_mode == 0o555:
            with pytest.raises(StoreError, match=r"not closed.*copy it"):
                Filer(copy, readonly=True)
        else:
            with Filer(copy, readonly=True) as reader:
                assert reader.folders() == expected

    # Another user cannot access pytest's temporary directories.
    with (
        learn_filings(Filer(tmp_path), MAIL) as filer,
        tempfile.TemporaryDirectory() as temporary_directory,
    ):
        copy = Path(temporary_directory).resolve()
        expected = filer.folders()
        if state == "closed":
            filer.close()
        for file in tmp_path.iterdir():
            if not ("index" in state and file.name.endswith("-shm")):
                Path(shutil.copy(file, copy)).chmod(0o444)
        copy.chmod(directory_mode)
        before = set(copy.iterdir())
        assert run_in_child(check_in_child)
        assert state != "closed" or set(copy.iterdir()) == before
