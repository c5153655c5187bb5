"""Writes and removes the native messaging manifest, which tells Thunderbird where the host is."""

import importlib.metadata
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from swiftfile.install import InstallError, bundle, get_packaged_file, write_if_changed
from swiftfile.paths import get_data_directory

MANIFEST_FILE_NAME = "swiftfile.json"
LINUX_MANIFEST_FILE = Path(".mozilla/native-messaging-hosts", MANIFEST_FILE_NAME)
"""Relative to the home directory."""
REGISTRY_KEY = r"Software\Mozilla\NativeMessagingHosts\swiftfile"
"""On Windows, the default value of this key is the manifest's path."""
_MICROSOFT_STORE_PYTHON_PATH = r"\WindowsApps\PythonSoftwareFoundation.Python."


def find_host_executable() -> Path:
    """Return this installation's `swiftfile-host`, in the bundle or where pip installed it."""
    running_bundle = bundle.find_running_bundle()
    if running_bundle:
        return bundle.get_host_executable(running_bundle)
    for file in importlib.metadata.files("swiftfile") or []:
        if file.name in ("swiftfile-host", "swiftfile-host.exe"):
            return Path(file.locate()).resolve()
    raise InstallError("the program swiftfile-host is missing; install the package again")


def build_manifest() -> dict[str, Any]:
    """Return the manifest for this installation's host."""
    template: dict[str, Any] = json.loads(get_packaged_file(MANIFEST_FILE_NAME).read_bytes())
    return template | {"path": str(find_host_executable())}


def write_manifest(manifest_file: Path, host_executable: Path) -> None:
    content = json.dumps(build_manifest() | {"path": str(host_executable)}, indent=2)
    write_if_changed(manifest_file, f"{content}\n".encode())


def reject_microsoft_store_python() -> None:
    """Raise InstallError if this Python is from the Microsoft Store.

    Windows virtualizes a Store app's writes to AppData and the registry, which hides them from
    Thunderbird.
    """
    if sys.platform == "win32" and _MICROSOFT_STORE_PYTHON_PATH in sys.base_prefix:
        raise InstallError(
            "Thunderbird cannot see what a Python from the Microsoft Store registers; "
            f"use {bundle.get_download_file_name()}, or a Python that is not from the Store"
        )


def register_host() -> Path:
    """Write the manifest, and return its primary path."""
    reject_microsoft_store_python()
    manifest_files = _get_manifest_files()
    for manifest_file in manifest_files:
        write_manifest(manifest_file, find_host_executable())
    primary_file = manifest_files[0]
    if sys.platform == "win32":
        import winreg

        winreg.SetValue(winreg.HKEY_CURRENT_USER, REGISTRY_KEY, winreg.REG_SZ, str(primary_file))
    return primary_file


def find_registered_manifest() -> Path | None:
    """Return the manifest file that Thunderbird would read, or None if there is none."""
    manifest_file = _get_manifest_files()[0]
    if sys.platform == "win32":
        import winreg

        try:
            manifest_file = Path(winreg.QueryValue(winreg.HKEY_CURRENT_USER, REGISTRY_KEY))
        except FileNotFoundError:
            return None
    return manifest_file if manifest_file.is_file() else None


def unregister_host() -> list[Path]:
    """Delete the manifest files and the registry key, and return the deleted files."""
    if sys.platform == "win32":
        import winreg

        with suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, REGISTRY_KEY)
    existing_files = [file for file in _get_manifest_files() if file.exists()]
    for file in existing_files:
        file.unlink()
    return existing_files


def _get_manifest_files() -> list[Path]:
    """Return the manifest's paths on this platform. The first is the primary one."""
    if sys.platform == "win32":
        return [get_data_directory() / MANIFEST_FILE_NAME]
    if sys.platform == "darwin":
        # Some builds of Thunderbird use the second directory, which is Firefox's.
        return [
            Path.home() / directory / "NativeMessagingHosts" / MANIFEST_FILE_NAME
            for directory in ("Library/Mozilla", "Library/Application Support/Mozilla")
        ]
    return [Path.home() / LINUX_MANIFEST_FILE]
