"""Portable handling of the standard streams, which behave differently on Windows."""

import errno
import io
import os
import sys


def configure_output_encoding() -> None:
    """Configure stdout and stderr so that printing any folder name succeeds."""
    # On Windows a pipe defaults to the ANSI code page, which cannot encode most scripts.
    keeps_encoding = sys.platform != "win32" or os.environ.get("PYTHONIOENCODING")
    encoding = None if keeps_encoding else "utf-8"
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def is_closed_pipe(error: BaseException) -> bool:
    """Return whether `error` means that the reader closed stdout. Windows reports it as EINVAL."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def discard_output() -> None:
    """Redirect stdout to the null device, so that the flush at exit ignores a closed pipe."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
