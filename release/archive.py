"""Writes a Linux or macOS bundle as a reproducible .tar.gz."""

import gzip
import tarfile
from datetime import UTC, datetime
from pathlib import Path

# Fixed times and owners make the archive depend on the file contents alone.
_MODIFICATION_TIME = int(datetime(2020, 1, 1, tzinfo=UTC).timestamp())


def write_archive(root: Path, output: Path) -> None:
    with (
        gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        archive.add(root, output.name.removesuffix(".tar.gz"), filter=_normalize_metadata)


def _normalize_metadata(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    entry.mtime = _MODIFICATION_TIME
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry
