"""`swiftfile evaluate`: loads a mailbox, runs the experiments and prints their results."""

import json
from argparse import ArgumentTypeError, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from swiftfile import Document
from swiftfile.cli.arguments import Subparsers, parse_path
from swiftfile.errors import MailError, SwiftFileError
from swiftfile.outcomes import ARCHIVE, MOST_READ, TRASH, outcome_of

if TYPE_CHECKING:
    from rich.progress import Progress

    from swiftfile.evaluate.corpus import LabeledMessage
    from swiftfile.evaluate.folders import FolderResults
    from swiftfile.evaluate.tables import Table
    from swiftfile.evaluate.tags import TagResults
    from swiftfile.mailboxes.folders import Folder
    from swiftfile.mailboxes.roles import Role

MAX_FILED_MESSAGES = 20_000
"""Per account. More messages lengthen the run, but barely change the results."""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="measure how well SwiftFile would do on a mailbox",
        usage="%(prog)s [folders|tags] [PATH] [OPTION ...]",
        description="Replays a mailbox, by default your Thunderbird profile. It is only read, and "
        "nothing that is learned is kept.",
        epilog="For the options, such as --report FILE, give `folders --help` or `tags --help`.",
    )
    subcommands = parser.add_subparsers(dest="kind", required=True, prog=parser.prog)
    folders_parser = subcommands.add_parser(
        "folders", help="folder suggestions and automatic filing (the default)"
    )
    folders_parser.set_defaults(run=_run_folder_evaluation)
    tags_parser = subcommands.add_parser("tags", help="tag predictions, with a simulated reader")
    tags_parser.set_defaults(run=_run_tag_evaluation)
    for subparser in (folders_parser, tags_parser):
        subparser.add_argument(
            "path",
            metavar="PATH",
            nargs="?",
            type=parse_path,
            help="a mailbox (default: your Thunderbird profile)",
        )
        subparser.add_argument(
            "--report", metavar="FILE", type=Path, help="write an HTML page of plots"
        )
        subparser.add_argument("--json", action="store_true", help="print every figure as JSON")
        subparser.add_argument(
            "--seed", type=int, default=0, help="for random choices (default: 0)"
        )
    folders_parser.add_argument(
        "--all",
        action="store_true",
        help="replay all filed mail, not only each account's newest "
        f"{MAX_FILED_MESSAGES:,} messages",
    )
    tags_parser.add_argument(
        "--target-ef",
        metavar="X",
        type=_parse_fraction,
        default=0.5,
        help="the share of messages whose tags the reader checks, from 0 to 1 (default: 0.5)",
    )
    tags_parser.add_argument(
        "--threshold",
        metavar="N",
        type=int,
        help="more events than this confirm a message's tags (default: the add-on's)",
    )


def insert_default_kind(argv: Sequence[str]) -> Sequence[str]:
    """Turn `evaluate ARGUMENT...` into `evaluate folders ARGUMENT...`, unless it names a kind."""
    if not argv or argv[0] != "evaluate":
        return argv
    if len(argv) > 1 and argv[1] in ("folders", "tags", "-h", "--help"):
        return argv
    return ["evaluate", "folders", *argv[1:]]


def _parse_fraction(text: str) -> float:
    error = ArgumentTypeError(f"expected a share from 0 to 1, such as 0.5, not {text!r}")
    try:
        fraction = float(text)
    except ValueError:
        raise error from None
    if not 0 <= fraction <= 1:
        raise error
    return fraction


def _run_folder_evaluation(arguments: Namespace) -> None:
    from swiftfile.cli.terminal import add_progress_task, create_progress_display, print_tables
    from swiftfile.evaluate.folders import RUN_COUNT, compute_headline, evaluate_folders
    from swiftfile.evaluate.report import render_folder_report
    from swiftfile.evaluate.tables import build_accuracy_table, build_overview_table
    from swiftfile.mailboxes.roles import Role

    _validate_report_path(arguments.report)
    max_count_by_role = {
        Role.FILED: None if arguments.all else MAX_FILED_MESSAGES,
        Role.ARCHIVE: MOST_READ,
        Role.TRASH: MOST_READ,
    }
    mailbox_path, folders = _load_folders(arguments.path, max_count_by_role)
    # All archives share one class label, and so do all Trash folders.
    label_by_role = {Role.ARCHIVE: ARCHIVE, Role.TRASH: TRASH}
    label_by_name = {folder.name: label_by_role.get(folder.role, folder.name) for folder in folders}
    with create_progress_display() as progress:
        messages = [
            message._replace(folder=label_by_name[message.folder])
            for message in _load_corpus(folders, progress)
        ]
        _require_two_folders(messages, mailbox_path)
        headline = compute_headline(messages, arguments.seed)
    if not arguments.json:
        # Print the overview early, because the remaining experiments take ten times as long.
        print(headline.format_summary(), end="\n\n")
        overview = build_overview_table(
            headline.accuracy, headline.inbox_results, headline.auto_filing
        )
        print_tables([overview])
    with create_progress_display() as progress:
        advance_progress = add_progress_task(progress, "Running experiments", RUN_COUNT)
        results = evaluate_folders(headline, arguments.seed, advance_progress)
    _print_results(results, [build_accuracy_table(results)], as_json=arguments.json)
    if arguments.report:
        html = render_folder_report(results, mailbox_path.resolve().name)
        arguments.report.write_text(html, "utf-8", "replace")


def _run_tag_evaluation(arguments: Namespace) -> None:
    from swiftfile.cli.terminal import add_progress_task, create_progress_display
    from swiftfile.evaluate.report import render_tag_report
    from swiftfile.evaluate.tables import (
        build_example_table,
        build_policy_table,
        build_sweep_table,
        format_tag_summary,
    )
    from swiftfile.evaluate.tags import RUN_COUNT, drop_leading_untagged, evaluate_tags
    from swiftfile.feedback import DEFAULT_THRESHOLD
    from swiftfile.mailboxes.roles import Role

    _validate_report_path(arguments.report)
    max_count_by_role = {Role.FILED: None, Role.ARCHIVE: None, Role.INBOX: None}
    mailbox_path, folders = _load_folders(arguments.path, max_count_by_role)
    threshold = DEFAULT_THRESHOLD if arguments.threshold is None else arguments.threshold
    with create_progress_display() as progress:
        messages = drop_leading_untagged(_load_corpus(folders, progress))
        _require_enough_tagged_mail(len(messages), mailbox_path)
        advance_progress = add_progress_task(progress, "Running experiments", RUN_COUNT)
        results = evaluate_tags(
            messages, arguments.target_ef, threshold, arguments.seed, advance_progress
        )
    if not arguments.json:
        print(format_tag_summary(results), end="\n\n")
    tables = [build_policy_table(results), build_example_table(results), build_sweep_table(results)]
    _print_results(results, tables, as_json=arguments.json)
    if arguments.report:
        html = render_tag_report(results, mailbox_path.resolve().name)
        arguments.report.write_text(html, "utf-8", "replace")


def _validate_report_path(report_file: Path | None) -> None:
    """Reject an unusable `report_file` before the experiments run, since they take long."""
    from swiftfile.mailboxes.mbox import is_mbox_file

    if report_file is None:
        return
    if report_file.is_dir() or not report_file.parent.is_dir():
        raise SwiftFileError(
            f"Cannot write the report to {report_file}: expected a file in a directory."
        )
    if report_file.is_file() and is_mbox_file(report_file):
        raise SwiftFileError(f"{report_file} holds mail, so the report will not replace it.")


def _require_two_folders(messages: Sequence[LabeledMessage[Document]], mailbox_path: Path) -> None:
    folder_names = {message.folder for message in messages if not outcome_of(message.folder)}
    if len(folder_names) >= 2:
        return
    problem = (
        f"only one folder with mail, {folder_names.pop()}" if folder_names else "no filed mail"
    )
    raise MailError(
        f"{mailbox_path} has {problem}. Expected at least two folders: with one, every "
        "suggestion is right."
    )


def _require_enough_tagged_mail(message_count: int, mailbox_path: Path) -> None:
    """`message_count` is the number of messages from the first tagged one onward."""
    from swiftfile.evaluate.tags import WARMUP_MESSAGE_COUNT

    if message_count == 0:
        raise MailError(
            f"Found no tags in {mailbox_path}. Expected them in X-Mozilla-Keys or X-Keywords "
            "headers, or as Dovecot keywords. Thunderbird keeps the tags of IMAP mail "
            "elsewhere: copy that mail to Local Folders first."
        )
    if message_count <= WARMUP_MESSAGE_COUNT:
        raise MailError(
            f"{mailbox_path} has too little mail: {message_count} from the first tagged message "
            f"on. Expected more than {WARMUP_MESSAGE_COUNT}, because that many are taught and not "
            "scored."
        )


def _load_folders(
    path: Path | None, max_count_by_role: Mapping[Role, int | None]
) -> tuple[Path, list[Folder]]:
    """Open the mailbox at `path`, or the default profile, and return (its path, its folders).

    Only the roles in `max_count_by_role` are loaded, in that order. Each value limits the role to
    the newest messages of each account; None means no limit.
    """
    from swiftfile.cli.mailbox_input import open_mailbox
    from swiftfile.cli.mailbox_summary import print_mailbox_summary
    from swiftfile.mailboxes.mailbox import select_newest

    mailbox = open_mailbox([path] if path else [])
    folders = []
    for role, max_count in max_count_by_role.items():
        role_folders = mailbox.load_folders(role)
        folders += select_newest(role_folders, max_count) if max_count else role_folders
    if not any(folder.entries for folder in folders):
        raise mailbox.create_no_filed_mail_error()
    print_mailbox_summary(mailbox, folders)
    return mailbox.paths[0], folders


def _load_corpus(folders: list[Folder], progress: Progress) -> list[LabeledMessage[Document]]:
    from swiftfile.cli.terminal import read_folders_with_progress
    from swiftfile.evaluate.corpus import build_corpus

    stored_messages = read_folders_with_progress(folders, progress)
    return build_corpus(stored_messages, lambda _, message: Document.of(message))


def _print_results(
    results: FolderResults | TagResults, tables: list[Table], *, as_json: bool
) -> None:
    from swiftfile.cli.terminal import print_tables

    if as_json:
        print(json.dumps(results, default=vars))
    else:
        print_tables(tables)
