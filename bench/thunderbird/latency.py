"""Times the buttons, the folder picker and triage in real Thunderbird, on synthetic mail."""

import argparse
import itertools
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measure import build_table_from_columns, describe_machine, print_table
from bench.thunderbird.features import time_features
from bench.thunderbird.instances import (
    TIMEOUT,
    MailboxSize,
    launch_with_local_mail,
    write_baseline_addon,
)
from bench.thunderbird.picker import time_picker
from bench.thunderbird.selection import (
    Instances,
    compare_selections,
    generate_far_rows,
    generate_nearby_rows,
)
from bench.thunderbird.triage import time_triage
from harness.locations import EXTENSION

SIZES = {
    "small": MailboxSize(25, nonempty_folder_count=25, filed_count=1_000, inbox_count=200),
    "large": MailboxSize(2_000, nonempty_folder_count=250, filed_count=5_000, inbox_count=5_000),
}
PARTS = ("next", "near", "far", "type-ahead", "triage", "filed", "features")
"""In the order in which they run. The last two remove messages from the Inbox."""

_REGISTER_EMPTY_SCRIPT = """
    const script = { id: "empty", js: ["empty.js"], runAt: "document_start" };
    await messenger.scripting.messageDisplay.registerScripts([script]);
"""


def measure_size(size: MailboxSize, selection_count: int, parts: Collection[str]) -> dict[str, str]:
    with TemporaryDirectory() as directory:
        root = Path(directory)
        with launch_with_local_mail(root / "swiftfile", size, EXTENSION) as swiftfile:
            swiftfile.wait_for_scan(TIMEOUT)
            addon = write_baseline_addon(root / "addon")
            with (
                launch_with_local_mail(root / "baseline", size, addon) as baseline,
                launch_with_local_mail(root / "empty-script", size, addon) as empty_script,
            ):
                empty_script.background.run_script(_REGISTER_EMPTY_SCRIPT)
                instances = Instances(swiftfile, baseline, empty_script)
                return _run_parts(instances, size.inbox_count, selection_count, parts)


def _run_parts(
    instances: Instances, inbox_count: int, selection_count: int, parts: Collection[str]
) -> dict[str, str]:
    compare = partial(compare_selections, instances, selection_count=selection_count)
    measurements: dict[str, Callable[[], dict[str, str]]] = {
        "next": lambda: compare("next row", itertools.count()),
        "near": lambda: compare("nearby row", generate_nearby_rows()),
        "far": lambda: compare("far row", generate_far_rows(inbox_count)),
        "type-ahead": lambda: time_picker(instances.swiftfile, instances.baseline),
        "triage": lambda: time_triage(instances.swiftfile, instances.baseline),
        "filed": lambda: compare("after a filing", itertools.repeat(None)),
        "features": lambda: time_features(instances.swiftfile),
    }
    cells: dict[str, str] = {}
    for part in PARTS:
        if part not in parts:
            continue
        for thunderbird in instances:
            thunderbird.close_other_views()
            thunderbird.select_messages("Inbox", thunderbird.list_subjects("Inbox")[0])
        cells |= measurements[part]()
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench latency", description=__doc__)
    parser.add_argument("--size", choices=SIZES, help="only this one")
    parser.add_argument("--selections", type=int, default=100, help="messages to select")
    parser.add_argument("--part", choices=PARTS, action="append", help="only these")
    parser.add_argument("--inbox", type=int, help="messages in the Inbox, whatever the size")
    arguments = parser.parse_args()
    columns = {}
    for size_name in [arguments.size] if arguments.size else SIZES:
        size = SIZES[size_name]
        size = size._replace(inbox_count=arguments.inbox or size.inbox_count)
        heading = f"{size.folder_count:,} folders, Inbox of {size.inbox_count:,}"
        columns[heading] = measure_size(size, arguments.selections, arguments.part or PARTS)
    print(describe_machine())
    note = "Times from selecting a message are the median / the 95th percentile."
    print_table(build_table_from_columns("Interface", columns, note))


if __name__ == "__main__":
    main()
