"""Finds the user's Thunderbird profiles, including those of a Snap or Flatpak."""

import configparser
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from swiftfile.install import InstallError
from swiftfile.paths import find_flatpak_homes

SNAP = "Snap"


class Profile(NamedTuple):
    name: str
    path: Path
    sandbox: str | None = None
    """SNAP, a Flatpak's application id, or None if Thunderbird is not sandboxed."""

    @property
    def flatpak_id(self) -> str | None:
        return None if self.sandbox == SNAP else self.sandbox

    def __str__(self) -> str:
        if self.flatpak_id:
            return f'profile "{self.name}" (Flatpak {self.flatpak_id})'
        if self.sandbox:
            return f'profile "{self.name}" ({self.sandbox})'
        return f'profile "{self.name}"'

    def read_last_version(self) -> int | None:
        """Return the major version of Thunderbird that last used the profile; None if unused."""
        compatibility = _read_ini_file(self.path / "compatibility.ini")
        version = compatibility.get("Compatibility", "LastVersion", fallback="")
        match = re.match(r"\d+", version)
        return int(match[0]) if match else None

    def read_integer_pref(self, name: str) -> int | None:
        """Return the user's value of the preference `name`, or None if it has its default."""
        pattern = re.compile(rb'(?m)^\s*user_pref\("%b",\s*(\d+)\)' % re.escape(name).encode())
        values = []
        # The last assignment wins, and Thunderbird applies user.js after prefs.js.
        for file in (self.path / "prefs.js", self.path / "user.js"):
            if file.is_file():
                values += pattern.findall(file.read_bytes())
        return int(values[-1]) if values else None


def find_profiles(selectors: Sequence[str] = ()) -> list[Profile]:
    """Return the profiles that match `selectors` (names or directories), or all if it is empty.

    A directory can also select a profile that no profiles.ini lists. Raises InstallError if a
    selector matches nothing.
    """
    profiles_by_path = {}
    for root, sandbox in _find_profile_roots():
        for profile in _read_profiles_ini(root, sandbox):
            profiles_by_path[profile.path] = profile
    known_profiles = list(profiles_by_path.values())
    if not selectors:
        return known_profiles
    selected_profiles = []
    for selector in selectors:
        selected_profiles += _match_profiles(selector, known_profiles)
    return selected_profiles


def _match_profiles(selector: str, known_profiles: Sequence[Profile]) -> list[Profile]:
    directory = Path(selector).resolve()
    matches = [
        profile
        for profile in known_profiles
        if profile.name == selector or profile.path == directory
    ]
    if matches:
        return matches
    if (directory / "prefs.js").is_file():
        return [Profile(directory.name, directory)]
    names = ", ".join(profile.name for profile in known_profiles) or "none"
    raise InstallError(f"{selector} is neither a profile's folder nor its name (names: {names})")


def _find_profile_roots() -> Iterator[tuple[Path, str | None]]:
    """Yield (directory that may contain a profiles.ini, value for `Profile.sandbox`)."""
    home = Path.home()
    if sys.platform == "win32":
        yield Path(os.environ.get("APPDATA") or home / "AppData/Roaming", "Thunderbird"), None
        # Windows redirects the AppData of a Microsoft Store app into its package directory.
        pattern = "AppData/Local/Packages/*Thunderbird*/LocalCache/Roaming/Thunderbird"
        for root in sorted(home.glob(pattern)):
            yield root, None
    elif sys.platform == "darwin":
        yield home / "Library/Thunderbird", None
    else:
        yield home / ".thunderbird", None
        yield Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "thunderbird"), None
        snap_home = home / "snap/thunderbird/common"
        yield snap_home / ".thunderbird", SNAP
        yield snap_home / ".config/thunderbird", SNAP
        for flatpak_home in find_flatpak_homes():
            yield flatpak_home / ".thunderbird", flatpak_home.name
            yield flatpak_home / "config/thunderbird", flatpak_home.name


def _read_profiles_ini(root: Path, sandbox: str | None) -> Iterator[Profile]:
    for section_name, section in _read_ini_file(root / "profiles.ini").items():
        if section_name.startswith("Profile") and "Path" in section:
            path = (root / section["Path"]).resolve()
            if path.is_dir():
                yield Profile(section.get("Name", path.name), path, sandbox)


def _read_ini_file(file: Path) -> configparser.ConfigParser:
    """Parse `file`. A missing file is treated as empty."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read(file, encoding="utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise InstallError(f"{file} cannot be read: {error}") from error
    return parser
