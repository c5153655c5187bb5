"""`swiftfile learn`: trains a store on a whole mailbox, or on individual messages."""

from argparse import Namespace
from pathlib import Path

from swiftfile import Filer, Tagger
from swiftfile.cli.arguments import (
    STDIN_PATH,
    Subparsers,
    add_store_option,
    expand_all_wildcards,
    parse_path,
)
from swiftfile.cli.message_input import read_messages
from swiftfile.errors import MailError, SwiftFileError
from swiftfile.mailboxes.read_errors import format_read_error
from swiftfile.outcomes import outcome_of


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "learn",
        help="learn folders and tags from a mailbox, for `suggest`",
        description="Learns a mailbox, which is only read. Run it again to learn what has changed.",
    )
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=parse_path,
        help="a mailbox (default: your Thunderbird profile); with --folder, a message file, an "
        f"mbox file, a directory, or {STDIN_PATH} for standard input",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--folder", metavar="NAME", help="learn that these messages were filed there")
    mode.add_argument(
        "--prune", action="store_true", help="also forget the mail that is not in PATH"
    )
    add_store_option(parser)
    parser.set_defaults(run=_run_learn)


def _run_learn(arguments: Namespace) -> None:
    try:
        if arguments.folder is None:
            _learn_mailbox(arguments.paths, arguments.store, prune=arguments.prune)
        else:
            _learn_messages(arguments.paths, arguments.store, arguments.folder)
    except OSError as error:
        raise MailError(format_read_error(error)) from error


def _learn_messages(paths: list[Path], store_directory: Path, folder: str) -> None:
    """Learn that the user filed the messages at `paths` in `folder`."""
    if not folder.strip():
        raise SwiftFileError("--folder needs a folder's name.")
    if not paths:
        raise SwiftFileError(f"--folder needs message files, or {STDIN_PATH} for standard input.")
    expanded_paths = expand_all_wildcards(paths)
    with Filer(store_directory) as filer, filer.batch():
        for path in expanded_paths:
            for _, message in read_messages(path):
                # A filed message is no longer in the Inbox, the Trash or an archive.
                for previous_label in filer.folders_of(message.key):
                    if outcome_of(previous_label):
                        filer.forget(message.key, previous_label)
                filer.learn(message, folder)


def _learn_mailbox(paths: list[Path], store_directory: Path, *, prune: bool) -> None:
    from swiftfile.cli.mailbox_input import open_mailbox
    from swiftfile.cli.mailbox_summary import print_mailbox_summary
    from swiftfile.cli.mailbox_trainer import MailboxTrainer

    # Pruning against the wrong profile would erase what was learned from the right one.
    mailbox = open_mailbox(paths, allow_latest_profile=not prune)
    trainer = MailboxTrainer(mailbox, prune=prune)
    print_mailbox_summary(mailbox, trainer.folders)
    with Filer(store_directory) as filer, Tagger(store_directory) as tagger:
        learned_count = trainer.train_models(filer, tagger)
        forgotten_count = trainer.forget_stale_messages(filer)
        folder_sizes = filer.folders()
        summary = (
            f"Newly learned: {learned_count:,}. "
            f"Messages in the store: {sum(folder_sizes.values()):,}. "
            f"Folders: {len(folder_sizes):,}. Tags: {len(tagger.tags()):,}."
        )
        if prune and not mailbox.errors:
            summary += f" Forgotten: {forgotten_count:,}."
        print(summary)
    if mailbox.errors:
        raise MailError(f"{mailbox.errors[0]} The rest was learned, and nothing was forgotten.")
