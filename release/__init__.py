"""Cross-builds the bundles, each of which is SwiftFile with a Python interpreter for one target."""

import hashlib
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, environ
from pathlib import Path

RELEASE_DIRECTORY = Path(__file__).resolve().parent
CHECKOUT = RELEASE_DIRECTORY.parent
WORK_DIRECTORY = CHECKOUT / "build" / "release"
DIST_DIRECTORY = CHECKOUT / "dist"


class ReleaseError(Exception):
    """The bundles cannot be built."""


def run_tool(
    *command: str | PathLike[str], cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Run `command` and return its stdout. Raise ReleaseError if it fails."""
    process = subprocess.run(
        command, cwd=cwd, env={**environ, **(env or {})}, capture_output=True, text=True
    )
    if process.returncode:
        raise ReleaseError(f"{Path(command[0]).name} failed:\n{process.stdout}{process.stderr}")
    return process.stdout


def compute_sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def compute_fingerprint(*inputs: object) -> str:
    """Return a short hash of the `repr` of `inputs`."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def recreate_directory(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory


@contextmanager
def rebuild_if_stale(directory: Path, *inputs: object) -> Iterator[bool]:
    """Yield whether `directory` must be rebuilt, because it was not last built from `inputs`.

    If so, it is emptied first, and stamped with `inputs` when the block succeeds.
    """
    stamp_file = directory.with_name(f"{directory.name}.stamp")
    if (
        directory.is_dir()
        and stamp_file.is_file()
        and stamp_file.read_text() == compute_fingerprint(*inputs)
    ):
        yield False
        return
    stamp_file.unlink(missing_ok=True)
    recreate_directory(directory)
    yield True
    stamp_file.write_text(compute_fingerprint(*inputs))
