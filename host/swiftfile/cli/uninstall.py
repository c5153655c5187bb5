"""`swiftfile uninstall`: removes the add-on and the host's registration, and keeps the stores."""

import sys
from argparse import Namespace

from swiftfile.cli.arguments import Subparsers, add_profile_option
from swiftfile.command import format_command
from swiftfile.paths import find_data_directories, find_flatpak_homes, find_stores


def add_parser(subparsers: Subparsers) -> None:
    summary = "take SwiftFile out of Thunderbird; what it has learned is kept"
    parser = subparsers.add_parser("uninstall", help=summary, description=summary)
    add_profile_option(parser)
    parser.add_argument(
        "--program",
        action="store_true",
        help="also delete the program, as ./install put it on Linux or macOS",
    )
    parser.set_defaults(run=_run_uninstall)


def _run_uninstall(arguments: Namespace) -> None:
    from swiftfile.install import addon, bundle, flatpak, registration
    from swiftfile.install.profiles import find_profiles

    if arguments.program:
        _validate_program_option(arguments.profile)
    removed_items = []
    for profile in find_profiles(arguments.profile):
        if addon.uninstall_addon(profile):
            removed_items.append(f"the add-on from {profile}")
    # With --profile, the host stays registered, because other profiles may still use it.
    if not arguments.profile:
        removed_items += map(str, registration.unregister_host())
        for flatpak_home in find_flatpak_homes():
            removed_items += flatpak.uninstall_host(flatpak_home.name)
    # Look these up first: once the bundle is deleted, no further module can be imported.
    data_directories = [str(path) for path in find_data_directories() if find_stores(path)]
    if arguments.program:
        removed_items += map(str, bundle.remove_installed_bundles())

    for item in removed_items:
        print(f"Removed {item}")
    print("Restart Thunderbird to finish." if removed_items else "There was nothing to remove.")
    if data_directories:
        hint = (
            "you can delete that" if arguments.program else f"`{format_command('reset')}` erases it"
        )
        print(f"What was learned is still in {' and '.join(data_directories)}; {hint}.")


def _validate_program_option(profile_selectors: list[str]) -> None:
    """Raise InstallError unless this is a Linux or macOS bundle, removed for all profiles."""
    from swiftfile.install import InstallError, bundle

    if profile_selectors:
        raise InstallError("all profiles share the program, so --program cannot go with --profile")
    is_bundle = bundle.find_running_bundle() is not None
    if not is_bundle or sys.platform == "win32":
        tool = "Installed apps" if is_bundle else "`pip uninstall swiftfile`"
        raise InstallError(f"run this without --program, and remove the program with {tool}")
