"""Measures the rules in real Thunderbird: a burst of new mail, and two computers on one account."""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measure import describe_machine, print_table
from bench.thunderbird.instances import (
    BYTES_PER_SECOND,
    IMAP_INBOX,
    NOW,
    ROUND_TRIP_SECONDS,
    TIMEOUT,
)
from bench.thunderbird.selection import time_selection
from harness.dovecot import Dovecot
from harness.imap import ImapUser
from harness.link import Link
from harness.messages import build_message
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until
from swiftfile.evaluate.tables import Table

SENDER = "news@paper.example"
OWN_MESSAGE_COUNT = 120
WAVE_SIZE = 3
NO_MOVE_CONFIG = "protocol imap {\n  imap_capability = IMAP4rev1 IDLE NAMESPACE UIDPLUS\n}\n"

_PREFS = {
    "mailnews.default_view_flags": 0,
    "mail.server.default.offline_download": False,
    "mail.server.default.autosync_offline_stores": False,
}
_FIND_ROW = "return getAbout3Pane().gDBView.findIndexOfMsgHdr(getHeader(path, subject), true)"
_TIME_FILING_KEY = f"""
    const start = {NOW};
    loadEventUtils().synthesizeKey("1", {{ altKey: true, shiftKey: true }}, window);
    const {{ msgDatabase }} = getFolder(path);
    const {{ messageKey }} = getAboutMessage().gMessage;
    while (msgDatabase.containsKey(messageKey)) {{
      await new Promise((resolve) => window.setTimeout(resolve, 5));
    }}
    return {NOW} - start;
"""


def build_news(subject: str) -> bytes:
    return build_message(subject, "The paper's news", sender=SENDER, date=datetime.now(UTC))


@contextmanager
def launch_computer(link: Link, user: ImapUser) -> Iterator[Thunderbird]:
    with (
        TemporaryDirectory() as directory,
        Thunderbird(Path(directory), imap=[link.route_user(user)], prefs=_PREFS) as thunderbird,
    ):
        thunderbird.wait_for_scan(TIMEOUT)
        thunderbird.show_folder(IMAP_INBOX)
        yield thunderbird


def save_rule(thunderbird: Thunderbird) -> None:
    target = thunderbird.get_folder_id("user:News")
    account = thunderbird.background.run_script(
        "return (await messenger.folders.get(target)).accountId", target=target
    )
    rule = {"kind": "sender", "value": SENDER, "target": target, "accounts": [account]}
    thunderbird.evaluate_in_addon("saveRule(rule)", rule=rule | {"timing": "arrival", "days": 1})


def get_filed_count(thunderbird: Thunderbird) -> int:
    return sum(rule["filedCount"] for rule in thunderbird.evaluate_in_addon("listRules()"))


def time_reading(
    thunderbird: Thunderbird, subjects: Iterator[str], reading_seconds: float, sample_count: int
) -> list[dict[str, float]]:
    """Select a message, read it and file it by key, `sample_count` times."""
    samples: list[dict[str, float]] = []
    for subject in islice(subjects, sample_count):
        row = thunderbird.run_in_chrome(_FIND_ROW, path=IMAP_INBOX, subject=subject)
        sample = time_selection(thunderbird, row, has_bar=True)
        time.sleep(reading_seconds)
        sample["filed"] = thunderbird.run_in_chrome(_TIME_FILING_KEY, path=IMAP_INBOX)
        samples.append(sample)
        time.sleep(reading_seconds)
    return samples


def measure_burst(message_count: int, sample_count: int, reading_seconds: float) -> Table:
    """Compare the user's reading after a burst has arrived with that in an idle Inbox."""
    subjects = [f"Plan {number}" for number in range(OWN_MESSAGE_COUNT)]
    with Dovecot() as server, Link(server.port) as link:
        user = server.get_user("user")
        plans = [build_message(f"Earlier plan {number}") for number in range(20)]
        inbox = [build_message(subject) for subject in subjects]
        user.add_messages({"INBOX": inbox, "Plans": plans, "News": [build_news("First issue")]})
        with launch_computer(link, user) as thunderbird:
            link.round_trip_seconds, link.bytes_per_second = ROUND_TRIP_SECONDS, BYTES_PER_SECOND
            save_rule(thunderbird)
            # Each filing selects a neighbor, which is therefore not among the timed selections.
            measure = partial(time_reading, thunderbird, iter(subjects[::3]), reading_seconds)
            measure(1)
            idle_samples = measure(sample_count)
            burst = [build_news(f"Issue {number}") for number in range(message_count)]
            user.add_messages({"INBOX": burst}, flags="")
            start_time = time.monotonic()
            burst_samples = measure(3 * sample_count)
            early_count = get_filed_count(thunderbird)
            wait_until(lambda: get_filed_count(thunderbird) == message_count, "the rule", TIMEOUT)
            total_seconds = time.monotonic() - start_time
            idle_samples += measure(sample_count)
        filed_count = len(user.list_subjects("News")) - 1

    rows = []
    labels = {"text": "painted text", "keys": "keys that act", "filed": "from the key to the move"}
    for event, label in labels.items():
        idle, busy = ([each[event] for each in run] for run in (idle_samples, burst_samples))
        cells = [f"{statistics.median(times):.0f} / {max(times):.0f}" for times in (idle, busy)]
        rows.append([label, *cells, f"{statistics.median(busy) / statistics.median(idle):.2f}"])
    header = ["median / maximum", "no burst, ms", "during the burst, ms", "ratio of medians"]
    note = (
        f"{len(idle_samples)} and {len(burst_samples)} samples. The rule filed {filed_count} of "
        f"{message_count} messages within {total_seconds:.0f} s, {early_count} of them while the "
        "user was reading."
    )
    return Table("Reading during a burst of new mail", header, rows, note)


def count_duplicates(has_move_command: bool, wave_count: int) -> list[str]:
    """Deliver mail to two computers with the same rule, and count its copies on the server."""
    with ExitStack() as stack:
        server = stack.enter_context(Dovecot("" if has_move_command else NO_MOVE_CONFIG))
        link = stack.enter_context(Link(server.port))
        user = server.get_user("user")
        user.add_messages({"INBOX": [build_message("Lunch")], "News": [build_news("First issue")]})
        computers = [stack.enter_context(launch_computer(link, user)) for _ in range(2)]
        for thunderbird in computers:
            save_rule(thunderbird)
        link.round_trip_seconds = ROUND_TRIP_SECONDS

        def is_idle() -> bool:
            is_filed = user.list_subjects("INBOX") == ["Lunch"]
            return is_filed and all(each.evaluate_in_addon("areRulesIdle()") for each in computers)

        subjects = []
        for wave in range(wave_count):
            wave_subjects = [f"Issue {wave}.{number}" for number in range(WAVE_SIZE)]
            subjects += wave_subjects
            user.add_messages({"INBOX": map(build_news, wave_subjects)}, flags="")
            wait_until(is_idle, "both computers", TIMEOUT)
        copy_counts = Counter(user.list_subjects("News"))
        rules = [each.evaluate_in_addon("listRules()")[0] for each in computers]
    return [
        "yes" if has_move_command else "no",
        str(len(subjects)),
        " and ".join(str(rule["filedCount"]) for rule in rules),
        str(sum(copy_counts[subject] == 0 for subject in subjects)),
        str(sum(copy_counts[subject] > 1 for subject in subjects)),
        str(sum(rule["correctedCount"] for rule in rules)),
    ]


def main() -> None:
    cases = ("burst", "two-computers", "two-computers-without-move")
    parser = argparse.ArgumentParser(prog="./build.sh bench rules", description=__doc__)
    parser.add_argument("--case", choices=cases, action="append", help="only these")
    parser.add_argument("--messages", type=int, default=1_000, help="the size of the burst")
    parser.add_argument("--samples", type=int, default=4, help="before the burst, and after it")
    parser.add_argument("--reading", type=float, default=3, help="seconds for each message")
    parser.add_argument("--waves", type=int, default=20, help=f"of {WAVE_SIZE} messages each")
    arguments = parser.parse_args()
    selected_cases = arguments.case or cases
    print(describe_machine())
    if "burst" in selected_cases:
        print_table(measure_burst(arguments.messages, arguments.samples, arguments.reading))
    rows = [
        count_duplicates(case == "two-computers", arguments.waves)
        for case in selected_cases
        if case != "burst"
    ]
    if rows:
        header = [
            "server has MOVE",
            "messages",
            "filed by each",
            "lost",
            "duplicated",
            "corrections",
        ]
        print_table(Table("Two computers with the same rule", header, rows, ""))


if __name__ == "__main__":
    main()
