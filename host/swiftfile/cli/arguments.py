"""Options and argument types that several commands share."""

import glob
import re
from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from pathlib import Path

from swiftfile.errors import MailError
from swiftfile.paths import get_shell_store_directory

type Subparsers = _SubParsersAction[ArgumentParser]

STDIN_PATH = Path("-")


def add_profile_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        action="append",
        default=[],
        metavar="NAME_OR_FOLDER",
        help="only this Thunderbird profile; may be repeated (default: all)",
    )


def add_store_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        metavar="DIR",
        type=parse_path,
        default=get_shell_store_directory(),
        help="where what is learned is kept (default: %(default)s)",
    )


def parse_path(text: str) -> Path:
    """Convert a path argument, and expand a leading "~"."""
    # An unset shell variable gives an empty string, which `Path` treats as the current directory.
    if not text.strip():
        raise ArgumentTypeError("the path is empty")
    if re.match(r"~($|[/\\])", text):
        return Path(text).expanduser()
    return Path(text)


def expand_wildcards(path: Path) -> list[Path]:
    """Expand "*" and "?", which Windows shells do not. Raises MailError if nothing matches."""
    pattern = str(path)
    has_wildcard = "*" in pattern or "?" in pattern
    if not has_wildcard or path.is_symlink() or path.exists():
        return [path]
    # Brackets are escaped, because they occur in folder names such as [Gmail].
    matches = glob.glob(pattern.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    if not matches:
        raise MailError(f"Nothing matches {path}.")
    return sorted(map(Path, matches))


def expand_all_wildcards(paths: list[Path]) -> list[Path]:
    return [match for path in paths for match in expand_wildcards(path)]
