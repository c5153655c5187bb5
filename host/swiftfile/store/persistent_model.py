"""The base class of `Filer` and `Tagger`: their shared public methods, their lock, and forks."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from threading import RLock
from typing import Any, NoReturn, Self, cast
from weakref import WeakSet

from swiftfile.errors import StoreForked
from swiftfile.steps import Steps
from swiftfile.store.model_store import ModelStore

_instances: WeakSet[PersistentModel[Any]] = WeakSet()


def synchronized[Method: Callable[..., Any]](method: Method) -> Method:
    """Hold the instance's lock during `method`. Every public method must hold it."""

    @wraps(method)
    def call_with_lock(self: PersistentModel[Any], *arguments: Any, **options: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **options)

    return cast(Method, call_with_lock)


def check_count(count: int) -> None:
    if count < 0:
        raise ValueError(f"count must not be negative, got {count}")


class PersistentModel[Store: ModelStore[Any]]:
    """Threads may share an instance. A forked child may predict, but not use the store's files."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock: AbstractContextManager[object] = RLock()
        self._is_inherited = False
        """Whether the store's files belong to the parent of this forked process."""
        _instances.add(self)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make the changes in this context one transaction, which an exception rolls back.

        Other threads wait until it ends.
        """
        with self._lock, self._store.batch():
            yield

    @synchronized
    def rehearse(self, count: int | None = None) -> bool:
        """Replay up to `count` scanned messages in date order. Return whether more are due.

        This is only needed with `rehearse=False`. A `count` of None completes the replay.
        """
        if count is not None:
            check_count(count)
        return self._store.advance_replay(count)

    @synchronized
    def checkpoint(self) -> None:
        """Prepare for a fast next start. `close` does this too; nothing is lost without it."""
        if not self._is_inherited:
            self._store.checkpoint()

    def close(self) -> None:
        """Release the store. The end of a `with` block calls this."""
        if not self._is_inherited:
            with self._lock:
                self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _synchronize_steps[Result](self, steps: Steps[Result]) -> Steps[Result]:
        """Hold the lock during each of `steps`, and release it in between."""
        while True:
            with self._lock:
                try:
                    next(steps)
                except StopIteration as end:
                    return cast(Result, end.value)
            yield

    def _handle_fork(self) -> None:
        self._is_inherited = self._store.has_files
        if isinstance(self._lock, _AbandonedLock):
            return
        lock = cast(RLock, self._lock)
        if lock.acquire(blocking=False):
            lock.release()
        else:
            self._lock = _AbandonedLock()


class _AbandonedLock:
    """Replaces a lock that another thread held at a fork. The model may be inconsistent."""

    def __enter__(self) -> NoReturn:
        raise StoreForked("this process was forked while another thread was using the model")

    def __exit__(self, *exception: object) -> None:
        """Never reached."""


def _handle_fork_in_child() -> None:
    for instance in _instances:
        instance._handle_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_handle_fork_in_child)
