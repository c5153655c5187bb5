"""Tests a host executable: starts it as Thunderbird would, and sends a `hello` request."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import nativemessaging

from swiftfile.install import ADDON_ID, InstallError, flatpak
from swiftfile.paths import get_flatpak_home
from swiftfile.service.protocol import PROTOCOL_VERSION

_TIMEOUT_SECONDS = 30
_LENGTH_PREFIX_BYTES = 4


def request_host_version(
    executable: Path, manifest_file: Path, flatpak_id: str | None = None
) -> str:
    """Start the host with a temporary data directory, and return the version that it reports.

    With `flatpak_id`, the host runs inside that sandbox. Raises InstallError if the host fails to
    start, times out, or does not reply successfully.
    """
    hello = {"id": 1, "type": "hello", "protocol": PROTOCOL_VERSION, "profile": "doctor"}
    request = nativemessaging.encode_message(hello)
    command = [str(executable), str(manifest_file), ADDON_ID]
    if flatpak_id:
        command = flatpak.build_sandbox_command(flatpak_id, *command)
    # A sandbox has its own /tmp, so the temporary directory must be in the Flatpak's home.
    temporary_parent = get_flatpak_home(flatpak_id) if flatpak_id else None
    try:
        with TemporaryDirectory(dir=temporary_parent) as data_directory:
            process = subprocess.run(
                command,
                input=request["length"] + request["content"],
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                cwd=None if flatpak_id else executable.parent,
                env=os.environ | {"SWIFTFILE_DATA": data_directory},
                check=False,
            )
    except subprocess.TimeoutExpired:
        raise InstallError(f"it gave no answer in {_TIMEOUT_SECONDS} seconds") from None
    except OSError as error:
        raise InstallError(f"it cannot be started ({error.strerror})") from error
    return _parse_version(process)


def _parse_version(process: subprocess.CompletedProcess[bytes]) -> str:
    if not process.stdout:
        last_error_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InstallError(f"it ended without an answer ({last_error_line or process.returncode})")
    try:
        reply = json.loads(process.stdout[_LENGTH_PREFIX_BYTES:])
        if "error" in reply:
            raise InstallError(reply["error"]["message"])
        return str(reply["result"]["version"])
    except ValueError, LookupError, TypeError:
        raise InstallError("it printed something other than a reply") from None
