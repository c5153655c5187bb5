"""Formats the `swiftfile` command so that the user's shell finds it, for hints in messages."""

import sys
from pathlib import Path

from swiftfile.paths import get_command_link

_COMMAND_NAME = "swiftfile"


def format_command(*arguments: str) -> str:
    """Return a command line, with the program's full path unless it is on the PATH."""
    # The imports are local, because every command imports this module and few print a hint.
    import shlex
    import subprocess

    words = [*_find_program(), *arguments]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _find_program() -> list[str]:
    import shutil

    if shutil.which(_COMMAND_NAME):
        return [_COMMAND_NAME]
    # pip puts all scripts in one directory. A bundle's scripts are beside its Python.
    for sibling in (sys.argv[0], sys.executable):
        if program := shutil.which(Path(sibling).absolute().parent / _COMMAND_NAME):
            # Unlike the directory of a bundle, the link stays valid after an upgrade.
            link = get_command_link()
            return [str(link) if link.resolve() == Path(program).resolve() else program]
    return [sys.executable, "-m", "swiftfile"]
