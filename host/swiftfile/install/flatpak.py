"""Installs the host inside a Thunderbird Flatpak, so that it runs in Thunderbird's sandbox.

A sandbox has an empty home directory, so Thunderbird finds no manifest in ~/.mozilla. The override
`--persist=.mozilla` maps that path into the Flatpak's own directory, and grants no outside access.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from configparser import RawConfigParser
from io import StringIO
from pathlib import Path

from platformdirs import user_data_path

from swiftfile.install import InstallError, bundle, registration, write_if_changed
from swiftfile.install.profiles import Profile
from swiftfile.paths import get_flatpak_home, is_thunderbird_flatpak

_PERSISTENT_PATH = ".mozilla"
_OVERRIDE_MARKER_FILE = "sets-override"
"""Records that SwiftFile added the override, so that uninstalling may remove it."""


def find_applications() -> list[str]:
    """Return the application ids of the installed Thunderbird Flatpaks."""
    if not shutil.which("flatpak"):
        return []
    application_ids = _run_command(["flatpak", "list", "--app", "--columns=application"]).split()
    return sorted(set(filter(is_thunderbird_flatpak, application_ids)))


def find_applications_for_profiles(profiles: Sequence[Profile]) -> list[str]:
    """Return the ids of the installed Flatpaks that own one of `profiles`."""
    owner_ids = {profile.flatpak_id for profile in profiles if profile.flatpak_id}
    if not owner_ids:
        return []
    return [application_id for application_id in find_applications() if application_id in owner_ids]


def build_sandbox_command(application_id: str, executable: str, *arguments: str) -> list[str]:
    """Return the command line that runs `executable` inside the sandbox."""
    return ["flatpak", "run", f"--command={executable}", application_id, *arguments]


def build_override_command(application_id: str) -> list[str]:
    return ["flatpak", "override", "--user", f"--persist={_PERSISTENT_PATH}", application_id]


def read_sandbox_file(application_id: str, file: Path) -> str:
    """Return the text of `file` as the sandbox sees it. Raises InstallError."""
    return _run_command(build_sandbox_command(application_id, "cat", str(file)))


def get_bundle_instructions() -> str:
    """Return the instructions for a user who installed with pip, and has no bundle to copy."""
    return (
        "A sandbox cannot use this computer's Python: "
        f"unpack {bundle.get_download_file_name()}, and run ./install in it."
    )


def install_host(application_id: str) -> Path:
    """Copy the running bundle into the sandbox, register it, and return the host executable."""
    running_bundle = bundle.find_running_bundle()
    if not running_bundle:
        raise InstallError(f"The Flatpak {application_id} has no host. {get_bundle_instructions()}")
    host_directory = _get_host_directory(application_id)
    manifest_file = _get_manifest_file(application_id)
    copied_bundle = bundle.copy_bundle(running_bundle, host_directory)
    # Use the unresolved path: if ~/.var is a link, its target is not visible in the sandbox.
    executable = bundle.get_host_executable(host_directory / copied_bundle.name)
    registration.write_manifest(manifest_file, executable)

    permissions = _run_command(["flatpak", "info", "--show-permissions", application_id])
    if _PERSISTENT_PATH not in _get_persistent_paths(_parse_key_file(permissions)):
        (host_directory / _OVERRIDE_MARKER_FILE).touch()
        _run_command(build_override_command(application_id))
    return executable


def has_swiftfile_override(application_id: str) -> bool:
    return (_get_host_directory(application_id) / _OVERRIDE_MARKER_FILE).exists()


def uninstall_host(application_id: str) -> list[str]:
    """Undo `install_host`, and return a description of each item that was removed."""
    removed_items = []
    if has_swiftfile_override(application_id):
        _remove_override(application_id)
        removed_items.append(f"the override --persist={_PERSISTENT_PATH} of {application_id}")
    host_directory = _get_host_directory(application_id)
    if host_directory.exists():
        _get_manifest_file(application_id).unlink(missing_ok=True)
        shutil.rmtree(host_directory)
        removed_items.append(f"the host from the Flatpak {application_id}")
    return removed_items


def _get_host_directory(application_id: str) -> Path:
    return _get_confined_path(application_id, "swiftfile-host")


def _get_manifest_file(application_id: str) -> Path:
    return _get_confined_path(application_id, registration.LINUX_MANIFEST_FILE)


def _get_confined_path(application_id: str, relative_path: str | Path) -> Path:
    """Return a path in the Flatpak's home. Raises InstallError if a link leads outside it.

    Such a link could make an unsandboxed Thunderbird run a host that the sandbox can modify.
    """
    home = get_flatpak_home(application_id)
    path = home / relative_path
    if not path.resolve().is_relative_to(home.resolve()):
        raise InstallError(f"{path} leads out of the Flatpak's folder; remove that link")
    return path


def _remove_override(application_id: str) -> None:
    """Edit the overrides file, because `flatpak override --reset` also removes the user's own."""
    installation = Path(os.environ.get("FLATPAK_USER_DIR") or user_data_path("flatpak"))
    overrides_file = installation / "overrides" / application_id
    if not overrides_file.exists():
        return
    overrides = _parse_key_file(overrides_file.read_text(encoding="utf-8"))
    persistent_paths = _get_persistent_paths(overrides)
    if _PERSISTENT_PATH not in persistent_paths:
        return

    remaining_paths = [path for path in persistent_paths if path != _PERSISTENT_PATH]
    if remaining_paths:
        overrides["Context"]["persistent"] = "".join(f"{path};" for path in remaining_paths)
    else:
        overrides.remove_option("Context", "persistent")
    if not overrides["Context"]:
        overrides.remove_section("Context")

    if overrides.sections():
        output = StringIO()
        overrides.write(output, space_around_delimiters=False)
        write_if_changed(overrides_file, output.getvalue().encode())
    else:
        overrides_file.unlink()


class _KeyFile(RawConfigParser):
    """A GLib key file, which is the INI format of Flatpak's permissions and overrides."""

    def optionxform(self, optionstr: str) -> str:
        # Keys are environment variables and D-Bus names, which are case-sensitive.
        return optionstr


def _parse_key_file(text: str) -> _KeyFile:
    key_file = _KeyFile(delimiters=["="], strict=False)
    key_file.read_string(text)
    return key_file


def _get_persistent_paths(key_file: _KeyFile) -> list[str]:
    value = key_file.get("Context", "persistent", fallback="")
    return [path for path in value.split(";") if path]


def _run_command(command: list[str]) -> str:
    """Return the standard output of `command`. Raises InstallError for a non-zero exit status."""
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if process.returncode:
        last_error_line = process.stderr.strip().rpartition("\n")[2]
        command_name = " ".join(command[:2])
        raise InstallError(f"`{command_name}` failed: {last_error_line or process.returncode}")
    return process.stdout
