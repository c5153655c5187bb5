"""Installs the add-on's XPI file into a profile, and reads the add-on's status there."""

import json
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from swiftfile.install import (
    ADDON_FILE,
    ADDON_ID,
    InstallError,
    get_packaged_file,
    pending_update,
    write_if_changed,
)
from swiftfile.install.profiles import Profile

MIN_THUNDERBIRD_VERSION = 140
PACKAGED_XPI = get_packaged_file("swiftfile.xpi")
ENABLE_INSTRUCTIONS = (
    "In Thunderbird's menu, open Add-ons and Themes, then Extensions, and switch SwiftFile on."
)


class AddonStatus(NamedTuple):
    version: str
    is_enabled: bool


def get_addon_file(profile: Profile) -> Path:
    return profile.path / ADDON_FILE


def install_addon(profile: Profile) -> Literal["added", "unchanged", "pending"]:
    """Copy the XPI into `profile`. If Windows has locked the old one, schedule an update."""
    addon_file = get_addon_file(profile)
    content = PACKAGED_XPI.read_bytes()
    pending_update.cancel_update(profile.path)
    try:
        return "added" if write_if_changed(addon_file, content) else "unchanged"
    except PermissionError as error:
        if sys.platform != "win32" or not addon_file.exists():
            raise _create_permission_error(profile, error) from error
    pending_update.schedule_update(profile.path, content)
    return "pending"


def uninstall_addon(profile: Profile) -> bool:
    """Delete the XPI from `profile`, and return whether it existed."""
    pending_update.cancel_update(profile.path)
    try:
        get_addon_file(profile).unlink()
    except FileNotFoundError:
        return False
    except PermissionError as error:
        raise _create_permission_error(profile, error) from error
    return True


def read_addon_status(profile: Profile) -> AddonStatus | None:
    """Return the status in extensions.json, or None if Thunderbird has not loaded the add-on."""
    try:
        addons = json.loads((profile.path / "extensions.json").read_bytes())["addons"]
    except FileNotFoundError, ValueError:
        return None
    for addon in addons:
        if addon["id"] == ADDON_ID:
            return AddonStatus(addon["version"], addon["active"])
    return None


def is_addon_enabled(profile: Profile) -> bool:
    status = read_addon_status(profile)
    return status is not None and status.is_enabled


def _create_permission_error(profile: Profile, error: OSError) -> InstallError:
    # The usual cause is that Windows locks a file while Thunderbird has it open.
    return InstallError(f"cannot change {profile}; close Thunderbird and try again ({error})")
