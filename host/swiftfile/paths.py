"""Locates the data directory and the stores in it.

The data directory contains `profiles/ID`, the store of each Thunderbird profile, and `shell`, the
store of the shell commands. Each Thunderbird Flatpak has its own data directory.
"""

import os
import re
from pathlib import Path

from platformdirs import user_data_path

_PROFILE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_PROFILES_DIRECTORY_NAME = "profiles"
_SHELL_STORE_NAME = "shell"
_THUNDERBIRD_FLATPAK_ID = re.compile(r"\.(thunderbird|betterbird)[^.]*$", re.IGNORECASE)


def path_exists(path: Path) -> bool:
    """Return whether `path` exists. Unlike `Path.exists`, raise OSError if access is denied."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def get_data_directory() -> Path:
    """Return `SWIFTFILE_DATA` if it is set, and otherwise the platform's user data directory."""
    return Path(os.environ.get("SWIFTFILE_DATA") or user_data_path("swiftfile", appauthor=False))


def get_profile_store_directory(profile_id: str) -> Path:
    """Return the store directory for `profile_id`, the id that a profile's add-on sends.

    Raises ValueError if `profile_id` could resolve to a path outside the data directory.
    """
    if not _PROFILE_ID.fullmatch(profile_id):
        raise ValueError("a profile id has 1 to 64 letters, digits, hyphens or underscores")
    return get_data_directory() / _PROFILES_DIRECTORY_NAME / profile_id


def get_shell_store_directory() -> Path:
    """Return the default store directory of the shell commands."""
    return get_data_directory() / _SHELL_STORE_NAME


def get_command_link() -> Path:
    """Return the link to an installed bundle's `swiftfile`, on Linux and macOS."""
    return Path.home() / ".local/bin/swiftfile"


def get_flatpak_home(application_id: str) -> Path:
    """Return the directory that a Flatpak can write to. Its path is the same in the sandbox."""
    return Path.home() / ".var/app" / application_id


def is_thunderbird_flatpak(application_id: str) -> bool:
    return bool(_THUNDERBIRD_FLATPAK_ID.search(application_id))


def find_flatpak_homes() -> list[Path]:
    """Return the home of each Thunderbird Flatpak that has run. Its name is the application id."""
    homes = sorted(get_flatpak_home("").glob("*"))
    return [home for home in homes if is_thunderbird_flatpak(home.name)]


def find_flatpak_data_directories() -> list[Path]:
    """Return the data directory of the host in each Thunderbird Flatpak."""
    return [home / "data/swiftfile" for home in find_flatpak_homes()]


def find_data_directories() -> list[Path]:
    """Return all data directories of this user."""
    if os.environ.get("SWIFTFILE_DATA"):
        # A Flatpak inherits the variable, so its host uses the same directory.
        return [get_data_directory()]
    return [get_data_directory(), *find_flatpak_data_directories()]


def find_stores(data_directory: Path) -> list[Path]:
    """Return the store directories that exist in `data_directory`."""
    candidates = sorted(data_directory.glob(f"{_PROFILES_DIRECTORY_NAME}/*"))
    candidates.append(data_directory / _SHELL_STORE_NAME)
    return [path for path in candidates if path.is_dir()]


def find_all_stores() -> list[Path]:
    """Return the store directories in all data directories."""
    return [store for directory in find_data_directories() for store in find_stores(directory)]
