"""`swiftfile install`: registers the host and copies the add-on into each profile."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from swiftfile.cli.arguments import Subparsers, add_profile_option
from swiftfile.command import format_command

if TYPE_CHECKING:
    from swiftfile.install.profiles import Profile

_PHRASE_BY_INSTALL_RESULT = {
    "added": "is now",
    "unchanged": "was already",
    "pending": "will be updated, once Thunderbird has closed,",
}


def add_parser(subparsers: Subparsers) -> None:
    summary = "register the host, and put the add-on in your Thunderbird profiles"
    parser = subparsers.add_parser("install", help=summary, description=summary)
    add_profile_option(parser)
    parser.set_defaults(run=_run_install)


def _run_install(arguments: Namespace) -> int:
    from swiftfile.install import bundle, flatpak, registration
    from swiftfile.install.profiles import find_profiles

    profiles = find_profiles(arguments.profile)
    running_bundle = bundle.find_running_bundle()
    if running_bundle and sys.platform != "win32":
        installed_bundle = bundle.copy_bundle(running_bundle, bundle.get_install_directory())
        command_link = bundle.create_command_link(installed_bundle)
        if installed_bundle != running_bundle:
            return _delegate_to_installed_bundle(command_link, arguments.profile)

    print(f"Registered the host in {registration.register_host()}")
    if arguments.profile:
        flatpak_ids = flatpak.find_applications_for_profiles(profiles)
    else:
        flatpak_ids = flatpak.find_applications()
    exit_status = 0
    for application_id in flatpak_ids:
        if not _install_flatpak_host(application_id):
            exit_status = 1
    for profile in profiles:
        _install_profile_addon(profile)
    _print_next_steps(profiles)
    return exit_status


def _delegate_to_installed_bundle(command_link: Path, profile_selectors: list[str]) -> int:
    """Run `install` from the installed copy, so that no manifest points into the download."""
    import subprocess

    installed_bundle = command_link.resolve().parent.parent
    print(f"Copied SwiftFile to {installed_bundle}; the download can be deleted.")
    if str(command_link.parent) in os.get_exec_path():
        print(f"The command is {command_link}")
    else:
        print(f"The command is {command_link}; that folder is not on your PATH.")
    sys.stdout.flush()
    options = [f"--profile={selector}" for selector in profile_selectors]
    return subprocess.call([command_link, "install", *options])


def _install_flatpak_host(application_id: str) -> bool:
    """Return whether the installation succeeded. A failure is printed, not raised."""
    from swiftfile.install import InstallError, flatpak

    try:
        executable = flatpak.install_host(application_id)
    except InstallError as error:
        print(f"swiftfile: {error}", file=sys.stderr)
        return False
    print(f"Put the host inside the Flatpak {application_id}: {executable}")
    if flatpak.has_swiftfile_override(application_id):
        override_command = " ".join(flatpak.build_override_command(application_id))
        print(f"  So that Thunderbird finds it: {override_command}")
        uninstall_command = format_command("uninstall")
        print(f"  This opens nothing outside the sandbox, and `{uninstall_command}` takes it back.")
    return True


def _install_profile_addon(profile: Profile) -> None:
    from swiftfile.install import addon, portal
    from swiftfile.install.profiles import SNAP

    result = addon.install_addon(profile)
    print(f"The add-on {_PHRASE_BY_INSTALL_RESULT[result]} in {profile}: {profile.path}")
    if portal.is_misconfigured(profile):
        print(f"  A setting keeps the host out. {portal.RESET_INSTRUCTIONS}")
    elif profile.sandbox == SNAP:
        print(f"  {portal.SNAP_INSTRUCTIONS}")


def _print_next_steps(profiles: list[Profile]) -> None:
    from swiftfile.install import addon

    print()
    if not profiles:
        print("There is no Thunderbird profile yet. Start Thunderbird once and run this again, or")
        print("open Add-ons and Themes there, and choose Install Add-on From File with:")
        print(addon.PACKAGED_XPI)
    elif any(addon.is_addon_enabled(profile) for profile in profiles):
        print("Restart Thunderbird. Where SwiftFile is not yet enabled:")
        print(addon.ENABLE_INSTRUCTIONS)
    else:
        print("Restart Thunderbird, then enable the add-on, which starts out switched off:")
        print(addon.ENABLE_INSTRUCTIONS)
    print(f"If no buttons appear above a message, run `{format_command('doctor')}`.")
