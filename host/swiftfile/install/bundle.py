"""Installs and removes bundles. A bundle is a relocatable directory with SwiftFile and Python."""

import os
import platform
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from swiftfile import __version__
from swiftfile.paths import get_command_link

BUILD_NAME_FILE = "swiftfile-build.txt"
"""This file marks the root of a bundle, and contains the name of its build."""


def find_running_bundle() -> Path | None:
    """Return the bundle that this process runs from, or None if pip installed the package."""
    root = Path(sys.prefix).resolve()
    return root if (root / BUILD_NAME_FILE).is_file() else None


def get_download_file_name() -> str:
    """Return the name of the release file that contains the bundle for this platform."""
    if sys.platform == "win32":
        return f"swiftfile-{__version__}-windows-x86_64-setup.exe"
    system = "macos" if sys.platform == "darwin" else "linux"
    return f"swiftfile-{__version__}-{system}-{platform.machine()}.tar.gz"


def get_host_executable(bundle: Path) -> Path:
    return bundle / ("swiftfile-host.exe" if sys.platform == "win32" else "bin/swiftfile-host")


def get_install_directory() -> Path:
    """Return the parent of the installed bundles on Linux and macOS. Windows has an installer."""
    return Path.home() / ".local/opt/swiftfile"


def copy_bundle(bundle: Path, parent_directory: Path) -> Path:
    """Copy `bundle` into `parent_directory`, under the name of its build, and return the copy.

    The most recent other build is kept, because a running host may still import from it. Older
    builds are deleted.
    """
    build_name = (bundle / BUILD_NAME_FILE).read_text(encoding="ascii").strip()
    destination = parent_directory.resolve() / build_name
    if destination == bundle:
        return destination
    other_builds = [build for build in _find_bundles(parent_directory) if build != destination]
    other_builds.sort(key=lambda build: build.stat().st_mtime_ns)

    parent_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=parent_directory, prefix=".copying-") as staging_directory:
        # `shutil.copy` omits extended attributes, where macOS stores a download's quarantine flag.
        staged_copy = Path(staging_directory, "new")
        shutil.copytree(bundle, staged_copy, copy_function=shutil.copy)
        # An existing copy of the same build is replaced, so that reinstalling repairs it.
        with suppress(FileNotFoundError):
            destination.rename(Path(staging_directory, "old"))
        staged_copy.rename(destination)
    # The modification time records the order of installation.
    os.utime(destination)

    for obsolete_build in other_builds[:-1]:
        shutil.rmtree(obsolete_build)
    return destination


def create_command_link(bundle: Path) -> Path:
    """Point the `swiftfile` command at `bundle`, and return the link's path."""
    link = get_command_link()
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(bundle / "bin/swiftfile")
    return link


def remove_installed_bundles() -> list[Path]:
    """Delete and return the installed bundles. Delete the command link if it points to one."""
    bundles = _find_bundles(get_install_directory())
    link = get_command_link()
    linked_bundle = link.resolve().parent.parent
    if linked_bundle in bundles:
        link.unlink()
    for bundle in bundles:
        shutil.rmtree(bundle)
    with suppress(OSError):  # The directory may contain the user's own files.
        get_install_directory().rmdir()
    return bundles


def _find_bundles(parent_directory: Path) -> list[Path]:
    marker_files = parent_directory.resolve().glob(f"swiftfile-*/{BUILD_NAME_FILE}")
    return [file.parent for file in marker_files]
