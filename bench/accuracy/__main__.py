"""Measures the buttons and chips that the bar shows in real Thunderbird, and the Python API's."""

import argparse
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from bench.accuracy.accounts import LAUNCHERS
from bench.accuracy.api_run import run_with_api
from bench.accuracy.scenario import Example, Scenario, build_scenario, load_examples
from bench.accuracy.scores import RunResult, compute_agreement, compute_scores
from bench.accuracy.thunderbird_run import run_in_thunderbird
from bench.measure import build_table_from_columns, describe_machine, print_table
from swiftfile import INBOX, TRASH
from swiftfile.errors import SwiftFileError
from swiftfile.evaluate.percentages import format_number
from swiftfile.evaluate.tables import Table

_COLUMN_TITLES = {"api": "Python API", "imap": "IMAP", "local": "Local Folders"}


def parse_count(text: str) -> int:
    count = int(text)
    if count < 1:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {count}")
    return count


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./build.sh bench accuracy", description=__doc__)
    parser.add_argument(
        "directories",
        metavar="DIR",
        type=Path,
        nargs="+",
        help="one mailbox, or its parts: a message has the folder that the first gives it, "
        "and the tags from all",
    )
    for name, default, description in (
        ("--history", 2_000, "messages that are filed and tagged before the scan"),
        ("--backlog", 150, "messages that are scored right after the scan"),
        ("--interactions", 200, "messages that are scored and then handled"),
    ):
        help_text = f"{description} (default: {default})"
        parser.add_argument(name, type=parse_count, default=default, metavar="N", help=help_text)
    parser.add_argument(
        "--until",
        type=datetime.fromisoformat,
        metavar="YYYY-MM-DD",
        help="ignore mail from this day on (default: mail after the newest filed message)",
    )
    parser.add_argument("--account", choices=LAUNCHERS, help="only this type of account")
    parser.add_argument("--seed", type=int, default=0, help="for the user's behavior (default: 0)")
    parser.add_argument("--screenshot", type=Path, metavar="FILE", help="save a bar with a chip")
    return parser.parse_args()


def drop_late_examples(examples: Sequence[Example], until: datetime | None) -> list[Example]:
    """Keep the examples before `until`, or else those up to the newest filed message."""
    if until:
        end_date = until.replace(tzinfo=UTC).timestamp()
    else:
        end_date = 1 + max((example.date for example in examples if example.is_filed), default=0)
    return [example for example in examples if example.date < end_date]


def describe_examples(examples: Sequence[Example]) -> str:
    folder_counts = Counter(example.folder for example in examples)
    filed_count = sum(example.is_filed for example in examples)
    tagged_count = sum(bool(example.tags) for example in examples)
    return (
        f"{filed_count:,} filed, {folder_counts[TRASH]:,} deleted, "
        f"{folder_counts[INBOX]:,} left in the Inbox, {tagged_count:,} tagged"
    )


def build_table(
    name: str, scenario: Scenario, reference: RunResult, results: Mapping[str, RunResult]
) -> Table:
    """Return a table with a column for the API's `reference` and for each of `results`."""
    columns = {}
    for run_name, result in {"api": reference, **results}.items():
        scores = compute_scores(scenario, result) | compute_agreement(result, reference)
        column = {label: format_number(score) for label, score in scores.items()}
        column["examples from corrections, count"] = str(result.explicit_example_count)
        column["examples from reading, count"] = str(result.implicit_example_count)
        columns[_COLUMN_TITLES[run_name]] = column
    return build_table_from_columns(
        f"Accuracy through Thunderbird, {name}, in per cent",
        columns,
        f"Scanned: {describe_examples(scenario.history)}.\n"
        f"After the scan: {describe_examples(scenario.backlog)}.\n"
        f"During use: {describe_examples(scenario.new_examples)}.",
    )


def main() -> None:
    arguments = parse_arguments()
    try:
        examples = drop_late_examples(load_examples(arguments.directories), arguments.until)
        scenario = build_scenario(
            examples, arguments.history, arguments.backlog, arguments.interactions, arguments.seed
        )
    except (SwiftFileError, OSError) as error:
        sys.exit(str(error))
    print(describe_machine(), flush=True)
    reference = run_with_api(scenario)
    results = {
        account_type: run_in_thunderbird(scenario, account_type, arguments.screenshot)
        for account_type in ([arguments.account] if arguments.account else LAUNCHERS)
    }
    name = arguments.directories[0].resolve().name
    print_table(build_table(name, scenario, reference, results))


if __name__ == "__main__":
    main()
