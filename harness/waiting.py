"""Polls for a condition, so that tests do not depend on the speed of the machine."""

import inspect
import time
from collections.abc import Callable, Iterator

TIMEOUT = 30.0
_INITIAL_INTERVAL = 0.02
_MAX_INTERVAL = 0.25
_BACKOFF_FACTOR = 1.3


def wait_until[T](
    condition: Callable[[], T | None], description: str = "", timeout: float = TIMEOUT
) -> T:
    """Return the first truthy result of `condition`, or raise TimeoutError after `timeout` seconds.

    The error names `description`, or else the source code of `condition`.
    """
    for value in _poll(condition, timeout):
        if value:
            return value
    description = description or _get_source(condition)
    raise TimeoutError(f"timed out after {timeout:g} s while waiting for {description}")


def wait_for_value[T](get_value: Callable[[], T], expected: T, timeout: float = TIMEOUT) -> None:
    """Wait until `get_value()` equals `expected`, or raise AssertionError with the last value."""
    for actual in _poll(get_value, timeout):
        if actual == expected:
            return
    raise AssertionError(f"after {timeout:g} s, expected {expected!r} but found {actual!r}")


def _poll[T](get_value: Callable[[], T], timeout: float) -> Iterator[T]:
    """Yield `get_value()` at growing intervals for `timeout` seconds, and at least once."""
    deadline = time.monotonic() + timeout
    interval = _INITIAL_INTERVAL
    yield get_value()
    while time.monotonic() < deadline:
        time.sleep(interval)
        interval = min(interval * _BACKOFF_FACTOR, _MAX_INTERVAL)
        yield get_value()


def _get_source(function: Callable[[], object]) -> str:
    try:
        return inspect.getsource(function).strip()
    except OSError, TypeError:
        return repr(function)
