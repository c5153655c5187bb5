"""Unpacks or installs the bundles in dist/, and runs them natively, under qemu or under Wine."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from release import DIST_DIRECTORY
from release.targets import TARGETS, WINDOWS
from swiftfile import __version__

INSTALLER = DIST_DIRECTORY / WINDOWS.get_file_name(__version__)
UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\SwiftFile"


def run_command(*command, status=0, **options):
    """Return the stdout and stderr of `command`. Assert its exit `status`, unless that is None."""
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    process = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    output = process.stdout + process.stderr
    assert status in (None, process.returncode), (
        f"{command} exited with {process.returncode}:\n{output}"
    )
    return output


def build_isolated_environment(home):
    home.mkdir(parents=True, exist_ok=True)
    excluded_prefixes = (
        "XDG_",
        "SWIFTFILE_",
        "FLATPAK_",
        "PYTHON",
        "PYTEST_",
        "DISPLAY",
        "WAYLAND_",
    )
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(excluded_prefixes)
    }
    return inherited | {"HOME": str(home)}


def write_script(file, *command, before=""):
    """Write a shell script that runs `before`, and then `command` with its arguments appended."""
    file.write_text(f'#!/bin/sh\n{before}\nexec {shlex.join(map(str, command))} "$@"\n')
    file.chmod(0o755)
    return file


def unpack_bundle(target, directory):
    name = TARGETS[target].get_file_name(__version__)
    directory.mkdir(exist_ok=True)
    run_command("tar", "--extract", "--file", DIST_DIRECTORY / name, cwd=directory)
    return directory / name.removesuffix(".tar.gz")


class UnpackedBundle:
    """An unpacked Linux or macOS bundle. Only those for Linux can be run."""

    def __init__(self, target, directory):
        self.target = TARGETS[target]
        self.root = unpack_bundle(target, directory)
        self.environment = build_isolated_environment(directory / "home")
        is_emulated = self.target.machine == "aarch64"
        self._emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if is_emulated else []

    def convert_path(self, file):
        return str(file)

    def run_python(self, *arguments, root=None, **options):
        command = *self._emulator, (root or self.root) / "bin/python", "-I", *arguments
        return run_command(*command, env=self.environment, **options)

    def run_swiftfile(self, *arguments, **options):
        return self.run_python("-m", "swiftfile", *arguments, **options)


class WinePrefix:
    """A temporary Wine prefix."""

    target = WINDOWS

    def __init__(self, directory):
        self.prefix = directory / "prefix"
        self.environment = build_isolated_environment(directory / "home") | {
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # Disables the prompts to download Mono and Gecko, and the creation of menu entries.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "LC_ALL": "C.UTF-8",
        }
        self.prefix.mkdir()
        self._run_detached("wineserver", "--persistent")
        self._run_detached("wine", "winecfg", "-v", "win10")
        (user,) = (entry for entry in self.prefix.glob("drive_c/users/*") if entry.name != "Public")
        self.app_data = user / "AppData"
        self.install_directory = self.app_data / "Local/Programs/SwiftFile"

    def _run_detached(self, *command, status=0):
        """Run `command` without pipes, which its background processes would keep open."""
        null_streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        assert subprocess.call(command, env=self.environment, **null_streams) == status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run_detached("wineserver", "--kill")
        shutil.rmtree(self.prefix, ignore_errors=True)  # It takes almost a gigabyte.

    def convert_path(self, file):
        drive, drive_root = "C:", self.prefix / "drive_c"
        if not Path(file).is_relative_to(drive_root):
            drive, drive_root = "Z:", "/"
        return drive + "\\" + str(Path(file).relative_to(drive_root)).replace("/", "\\")

    @property
    def root(self):
        (build,) = self.install_directory.glob(f"swiftfile-{__version__}-*")
        return build

    def run_in_wine(self, *command, **options):
        # Python under Wine needs pipes for all three streams.
        return run_command("wine", *command, env=self.environment, **{"input": "", **options})

    def start_process(self, *command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(["wine", *command], env=self.environment, **pipes)

    def install(self, setup=INSTALLER, directory=None, status=0):
        self.install_directory = directory or self.install_directory
        # NSIS reads the rest of the command line as the directory, so it must not be quoted.
        directory_arguments = f"/D={self.convert_path(directory)}".split() if directory else []
        self._run_detached("wine", setup, "/S", *directory_arguments, status=status)

    def uninstall(self, *options, status=0):
        """`_?=` stops the uninstaller from starting a copy of itself, which hides its status."""
        directory_arguments = f"_?={self.convert_path(self.install_directory)}".split()
        self.run_in_wine(
            self.install_directory / "uninstall-swiftfile.exe",
            "/S",
            *options,
            *directory_arguments,
            status=status,
        )

    def run_python(self, *arguments, root=None, **options):
        return self.run_in_wine((root or self.root) / "python.exe", "-I", *arguments, **options)

    def run_swiftfile(self, *arguments, **options):
        return self.run_in_wine(self.install_directory / "swiftfile.exe", *arguments, **options)

    def read_registry(self, key, name=None):
        """Return a registry value or None. Non-ASCII characters are not decoded reliably."""
        value = ["/v", name] if name else ["/ve"]
        text = self.run_in_wine("reg", "query", key, *value, status=None, errors="replace")
        match = re.search(r"REG_\w+ +(.*)", text)
        return match and match[1].strip()
