"""The entry point of the `swiftfile` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from swiftfile import __version__, stdio
from swiftfile.cli import doctor, evaluate, install, learn, reset, suggest, uninstall
from swiftfile.errors import SwiftFileError

_SIGINT_EXIT_STATUS = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (default: `sys.argv[1:]`), and return its exit status."""
    stdio.configure_output_encoding()
    argv = evaluate.insert_default_kind(sys.argv[1:] if argv is None else argv)
    arguments = _build_parser().parse_args(argv)
    try:
        exit_status: int = arguments.run(arguments) or 0
        sys.stdout.flush()
        return exit_status
    except (SwiftFileError, OSError) as error:
        if stdio.is_closed_pipe(error):
            # The consumer closed the pipe early, as `head` does, which needs no error message.
            stdio.discard_output()
        else:
            print(f"swiftfile: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _SIGINT_EXIT_STATUS


def _build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="swiftfile",
        description="Suggests folders and tags for mail in Thunderbird. Start with `install`.",
    )
    parser.add_argument("--version", action="version", version=f"swiftfile {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in install, doctor, uninstall, reset, learn, suggest, evaluate:
        command.add_parser(subparsers)
    return parser
