"""Presses a filing key at a fixed interval, and counts the presses that file and that misfile."""

import argparse
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measure import describe_machine, print_table
from bench.thunderbird.instances import (
    IMAP_INBOX,
    TIMEOUT,
    MailboxSize,
    launch_with_local_mail,
    launch_with_slow_link,
    write_baseline_addon,
)
from bench.thunderbird.selection import time_selection
from bench.thunderbird.synthetic_mail import generate_mailbox
from harness.locations import EXTENSION
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until
from swiftfile.evaluate.tables import Table

KEY_INTERVAL_MS = 300
FOLDER_COUNT = 5
FILED_COUNT = 100
INBOX_COUNT = 300
LARGE_INBOX_COUNT = 15_000
PREFETCH_SECONDS = 3
"""The user reads the first message for this long, while the add-on prefetches its neighbors."""
CASE_LABELS = {
    "local": "local folders",
    "copies": "120 ms, offline copies",
    "server": "120 ms, no copies",
    "large": "local, Inbox of 15,000",
}

_PRESS_KEY_REPEATEDLY = """
    const eventUtils = loadEventUtils();
    const start = window.performance.now();
    for (let count = 1; count <= pressCount; count++) {
      eventUtils.synthesizeKey("1", { altKey: true, shiftKey: true }, window);
      const delayMs = start + count * intervalMs - window.performance.now();
      await new Promise((resolve) => window.setTimeout(resolve, delayMs));
    }
"""
_LIST_SENDERS = "return listHeaders(path).map(({ author }) => author)"


@contextmanager
def launch_case(case: str, root: Path, addon: Path) -> Iterator[tuple[Thunderbird, str]]:
    """Start Thunderbird with the mail of `case`, and yield it with the path of its Inbox."""
    if case in ("local", "large"):
        inbox_count = LARGE_INBOX_COUNT if case == "large" else INBOX_COUNT
        size = MailboxSize(FOLDER_COUNT, FOLDER_COUNT, FILED_COUNT, inbox_count)
        with launch_with_local_mail(root, size, addon) as thunderbird:
            yield thunderbird, "Inbox"
    else:
        generators = generate_mailbox(FOLDER_COUNT, FILED_COUNT, INBOX_COUNT)
        mailbox = {folder: list(messages) for folder, messages in generators.items()}
        has_offline_copies = case == "copies"
        with launch_with_slow_link(root, mailbox, has_offline_copies) as (thunderbird, _):
            thunderbird.install_addon(addon)
            yield thunderbird, IMAP_INBOX


def time_baseline_move(case: str, root: Path) -> float:
    """Return the median ms from Thunderbird's own move command to the next message's paint."""
    addon = write_baseline_addon(root / "addon")
    with launch_case(case, root / "baseline", addon) as (baseline, inbox):
        baseline.show_folder(inbox)
        time_selection(baseline, 0, has_bar=False)
        durations = [time_selection(baseline, None, has_bar=False)["text"] for _ in range(9)]
        return statistics.median(durations)


def press_keys_and_count(
    case: str, root: Path, press_count: int, interval_ms: float
) -> tuple[int, int]:
    """Return the number of messages that the presses filed, and the number that they misfiled."""
    with launch_case(case, root / "swiftfile", EXTENSION) as (thunderbird, inbox):
        thunderbird.wait_for_scan(TIMEOUT)
        thunderbird.close_other_views()
        thunderbird.show_folder(inbox)
        time_selection(thunderbird, 0, has_bar=True)
        time.sleep(PREFETCH_SECONDS)
        thunderbird.run_in_chrome(
            _PRESS_KEY_REPEATEDLY, pressCount=press_count, intervalMs=interval_ms
        )
        wait_until(
            lambda: not thunderbird.evaluate_in_addon("hasPendingMoves()"), "the moves", TIMEOUT
        )
        message_count = misfiled_count = 0
        for index in range(FOLDER_COUNT):
            folder = inbox.replace("Inbox", f"Folder {index}")
            thunderbird.refresh_folders(folder)
            senders = thunderbird.run_in_chrome(_LIST_SENDERS, path=folder)
            message_count += len(senders)
            misfiled_count += sum(f"@folder{index}." not in sender for sender in senders)
        return message_count - FILED_COUNT, misfiled_count


def measure_case(case: str, press_count: int) -> list[str]:
    with TemporaryDirectory() as directory:
        root = Path(directory)
        baseline_ms = time_baseline_move(case, root)
        interval_ms = max(KEY_INTERVAL_MS, 2 * baseline_ms) if case == "large" else KEY_INTERVAL_MS
        filed_count, misfiled_count = press_keys_and_count(case, root, press_count, interval_ms)
    return [
        CASE_LABELS[case],
        f"{baseline_ms:.0f}",
        f"{interval_ms:.0f}",
        f"{100 * filed_count / press_count:.0f}",
        str(misfiled_count),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench rhythm", description=__doc__)
    parser.add_argument("--case", choices=CASE_LABELS, action="append", help="only these")
    parser.add_argument("--presses", type=int, default=60)
    arguments = parser.parse_args()
    rows = [measure_case(case, arguments.presses) for case in arguments.case or CASE_LABELS]
    header = ["", "Thunderbird's own move, ms", "a key every, ms", "per cent that act", "misfiled"]
    print(describe_machine())
    note = "In the large Inbox, the interval is at least twice the time of Thunderbird's own move."
    print_table(Table("Filing in rhythm", header, rows, note))


if __name__ == "__main__":
    main()
