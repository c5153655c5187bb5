"""Installs, uses and removes the Linux bundle on a system without any other Python."""

import os
import shutil
import sys
from pathlib import Path

from first_use import enable_addon_and_file_message, launch_without_swiftfile, write_profiles_ini
from systems import build_isolated_environment, run_command, unpack_bundle, write_script

from harness.locations import CHECKOUT, find_thunderbird_binary


def build_sandbox_command():
    """Return a command prefix that hides every Python, and this checkout, from the command."""
    directories = {
        CHECKOUT,
        *Path("/usr/lib").glob("python*"),
        *Path("/usr/local/lib").glob("python*"),
    }
    directories |= {Path(sys.base_prefix).resolve()} - {Path("/usr"), Path("/usr/local")}
    programs = {
        file.resolve() for entry in os.get_exec_path() for file in Path(entry).glob("python*")
    }
    command = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--chdir", "/"]
    for program in programs:
        command += ["--ro-bind", "/dev/null", program] if program.is_file() else []
    for directory in directories:
        command += ["--tmpfs", directory]
    return command


def test_install_file_a_message_and_uninstall(tmp_path, monkeypatch):
    sandbox = build_sandbox_command()
    assert_no_python = (
        "for each in python python3 /usr/bin/python3; do $each -c '' && exit 1; done; exit 0"
    )
    run_command(*sandbox, "sh", "-c", assert_no_python)
    wrapper = write_script(tmp_path / "thunderbird", *sandbox, find_thunderbird_binary())
    monkeypatch.setenv("THUNDERBIRD", str(wrapper))

    with launch_without_swiftfile(tmp_path / "Zoë's computer") as thunderbird:
        home = thunderbird.home
        # The bundle must ignore another Python's environment variables.
        environment = build_isolated_environment(home) | {
            "PYTHONHOME": "/none",
            "PYTHONPATH": "/none",
        }

        def run_swiftfile(*arguments):
            return run_command(*sandbox, home / ".local/bin/swiftfile", *arguments, env=environment)

        thunderbird.quit()
        write_profiles_ini(home / ".thunderbird", thunderbird.profile)
        download = unpack_bundle("linux-x86_64", home / "My Downloads")
        assert "switch SwiftFile on" in run_command(*sandbox, download / "install", env=environment)
        shutil.rmtree(download)

        enable_addon_and_file_message(thunderbird)
        # Reinstalling must work while the host is running.
        download = unpack_bundle("linux-x86_64", home / "My Downloads")
        run_command(*sandbox, download / "install", env=environment)
        shutil.rmtree(download)
        thunderbird.quit()
        assert f"The store {home}/.local/share/swiftfile/profiles/" in run_swiftfile("doctor")

        assert "still in" in run_swiftfile("uninstall", "--program")
        assert not (home / ".local/opt/swiftfile").exists()
        assert not (home / ".local/bin/swiftfile").is_symlink()
        assert list(home.glob(".local/share/swiftfile/profiles/*/*.sqlite"))


def test_bundle_for_another_platform_reports_an_error_and_installs_nothing(tmp_path):
    environment = build_isolated_environment(tmp_path / "home")
    output = run_command(
        unpack_bundle("macos-arm64", tmp_path) / "install", env=environment, status=1
    )
    assert "Take the one for Linux x86_64" in output
    assert not list((tmp_path / "home").iterdir())
