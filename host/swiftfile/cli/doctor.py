"""`swiftfile doctor`: prints the result of each installation check."""

from argparse import Namespace

from swiftfile.cli.arguments import Subparsers, add_profile_option


def add_parser(subparsers: Subparsers) -> None:
    summary = "check the installation, and say how to fix each fault"
    parser = subparsers.add_parser("doctor", help=summary, description=summary)
    add_profile_option(parser)
    parser.set_defaults(run=_run_doctor)


def _run_doctor(arguments: Namespace) -> int:
    from swiftfile.install.doctor import run_checks
    from swiftfile.install.profiles import find_profiles

    fault_count = 0
    for result in run_checks(find_profiles(arguments.profile)):
        print(f"{result.level:<6}{result.message}")
        if result.fix:
            print(f"      Fix: {result.fix}")
        if result.level == "fault":
            fault_count += 1
    if fault_count:
        print(f"\nFaults found: {fault_count}.")
        return 1
    print("\nAll is well.")
    return 0
