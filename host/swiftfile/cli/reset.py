"""`swiftfile reset`: deletes all stores."""

import shutil
from argparse import Namespace
from pathlib import Path

from swiftfile.cli.arguments import Subparsers
from swiftfile.errors import StoreBusy, StoreError
from swiftfile.paths import find_all_stores, find_flatpak_data_directories, find_stores
from swiftfile.store.database import acquire_lock


def add_parser(subparsers: Subparsers) -> None:
    summary = "erase all that SwiftFile has learned, after asking; mail is not touched"
    parser = subparsers.add_parser("reset", help=summary, description=summary)
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.set_defaults(run=_run_reset)


def _run_reset(arguments: Namespace) -> int:
    stores = find_all_stores()
    # While SWIFTFILE_DATA is set, `stores` does not include the stores of Flatpaks.
    excluded_directories = [
        directory
        for directory in find_flatpak_data_directories()
        if any(store not in stores for store in find_stores(directory))
    ]
    for directory in excluded_directories:
        print(f"As SWIFTFILE_DATA is set, what was learned in {directory} is left alone.")
    if not stores:
        nothing = "nothing else" if excluded_directories else "nothing"
        print(f"SwiftFile has learned {nothing}, so there is nothing to erase.")
        return 0

    print(
        "This erases what SwiftFile has learned, with your rules, tag corrections and statistics:"
    )
    for store in stores:
        print(f"  {store}")
    if not arguments.yes and not _prompt_for_confirmation():
        print("Nothing was erased.")
        return 1
    # Check every store first, so that either all of them are deleted or none is.
    for store in stores:
        _require_unlocked(store)
    for store in stores:
        shutil.rmtree(store)
    print("Erased. While the add-on is on, it will learn your filed mail afresh.")
    return 0


def _prompt_for_confirmation() -> bool:
    try:
        return input("Erase it? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


def _require_unlocked(store: Path) -> None:
    """Raise StoreBusy if another process has `store` open for writing."""
    for lock_file in store.glob("*.lock"):
        try:
            acquire_lock(lock_file).close()
        except StoreBusy:
            message = f"{store} is in use, so nothing was erased; close Thunderbird"
            raise StoreBusy(message) from None
        except StoreError:
            # No process can hold a corrupt lock file, and a corrupt store must be resettable.
            continue
