"""Defers an add-on update until Thunderbird exits, because Windows locks the open XPI file.

The new XPI is staged in the profile. This module then runs as a background process that retries
the replacement. A RunOnce registry entry restarts that process at the next sign-in, in case the
computer shuts down while Thunderbird is open.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from swiftfile.install import ADDON_FILE, write_if_changed

RUN_ONCE_KEY = r"Software\Microsoft\Windows\CurrentVersion\RunOnce"
_RETRY_INTERVAL_SECONDS = 0.1
"""Short enough that one attempt falls between Thunderbird's exit and an immediate restart."""


def get_staged_file(profile_directory: Path) -> Path:
    """The file is outside extensions/, where Thunderbird would treat it as an add-on."""
    return profile_directory / "swiftfile-update.xpi"


def schedule_update(profile_directory: Path, xpi_content: bytes) -> None:
    write_if_changed(get_staged_file(profile_directory), xpi_content)
    if sys.platform == "win32":
        import winreg

        windowless_python = Path(sys.executable).with_name("pythonw.exe")
        # RunOnce limits a command to 260 characters, so the profile is the only argument.
        command = [str(windowless_python), "-I", "-m", __name__, str(profile_directory)]
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_ONCE_KEY) as key:
            value_name = _get_registry_value_name(profile_directory)
            winreg.SetValueEx(key, value_name, 0, winreg.REG_SZ, subprocess.list2cmdline(command))
        subprocess.Popen(
            command,
            cwd=Path.home(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def cancel_update(profile_directory: Path) -> None:
    """Delete any staged file and RunOnce entry. The background process then exits by itself."""
    get_staged_file(profile_directory).unlink(missing_ok=True)
    if sys.platform == "win32":
        import winreg

        with (
            suppress(FileNotFoundError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_ONCE_KEY, 0, winreg.KEY_WRITE) as key,
        ):
            winreg.DeleteValue(key, _get_registry_value_name(profile_directory))


def _get_registry_value_name(profile_directory: Path) -> str:
    return f"SwiftFile update of {profile_directory.name}"


def _apply_update_when_unlocked(profile_directory: Path) -> None:
    while True:
        try:
            get_staged_file(profile_directory).replace(profile_directory / ADDON_FILE)
        except PermissionError:
            time.sleep(_RETRY_INTERVAL_SECONDS)
        except FileNotFoundError:
            return  # The update was cancelled.
        else:
            cancel_update(profile_directory)  # Removes the RunOnce entry.
            return


if __name__ == "__main__":
    _apply_update_when_unlocked(Path(sys.argv[1]))
