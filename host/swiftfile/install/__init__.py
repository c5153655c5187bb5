"""Installs, uninstalls and diagnoses the add-on and its native messaging host."""

from pathlib import Path

from swiftfile.errors import SwiftFileError

ADDON_ID = "swiftfile@swiftfile.invalid"
ADDON_FILE = Path("extensions", f"{ADDON_ID}.xpi")
"""The installed add-on, relative to a profile directory."""


class InstallError(SwiftFileError):
    """An installation step failed. The message is displayed to the user."""


def get_packaged_file(name: str) -> Path:
    """Return the path of a file that setup.py added to the package: the XPI or the manifest."""
    return Path(__file__).with_name("bundled") / name


def write_if_changed(file: Path, content: bytes) -> bool:
    """Write `content` to `file` unless it is identical, and return whether it was written.

    The file is replaced atomically, because Thunderbird may be reading it.
    """
    if file.is_file() and file.read_bytes() == content:
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = file.with_name(f".{file.name}.part")
    try:
        temporary_file.write_bytes(content)
        temporary_file.replace(file)
    finally:
        temporary_file.unlink(missing_ok=True)
    return True
