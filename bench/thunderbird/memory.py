"""Measures the add-on's memory while thousands of messages are selected one after another."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.measure import describe_machine, print_table
from bench.thunderbird.instances import TIMEOUT, MailboxSize, launch_with_local_mail
from harness.locations import EXTENSION
from harness.thunderbird import Thunderbird
from swiftfile.evaluate.tables import Table

SELECTIONS_PER_SCRIPT = 50
SAMPLE_COUNT = 5

_SELECT_ROWS = """
    const { threadTree, gDBView } = getAbout3Pane();
    for (let row = firstRow; row < firstRow + rowCount; row++) {
      threadTree.selectedIndex = row;
      await waitUntil(() => isDisplayed(gDBView.getMsgHdrAt(row)));
      await waitUntil(() =>
        getMessagePane().contentDocument.querySelector("swiftfile-bar[data-shown]"));
    }
"""
# Returns the id of the add-on's process, and its heap bytes in use after a garbage collection.
_MEASURE_HEAP = """
    const manager = Cc["@mozilla.org/memory-reporter-manager;1"]
      .getService(Ci.nsIMemoryReporterManager);
    const { osPid } = getBackgroundBrowser().frameLoader.remoteTab;
    let heapBytes = 0;
    function addReport(process, path, _kind, _units, amount) {
      const isUsedHeap = /^(heap-allocated$|js-main-runtime-gc-heap-committed.used.)/.test(path);
      if (isUsedHeap && process.includes(`pid ${osPid}`)) heapBytes += amount;
    }
    await new Promise((resolve) =>
      manager.getReportsExtended(addReport, null, resolve, null, false, true, ""));
    return [osPid, heapBytes];
"""


def measure_megabytes(thunderbird: Thunderbird) -> list[str]:
    """Return the used heap and the unique set size of the add-on's process."""
    process_id, heap_bytes = thunderbird.run_in_chrome(_MEASURE_HEAP)
    process_bytes = psutil.Process(process_id).memory_full_info().uss
    return [f"{heap_bytes / 1e6:.1f}", f"{process_bytes / 1e6:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench memory", description=__doc__)
    parser.add_argument("selections", type=int, nargs="?", default=5_000)
    scripts_per_sample = parser.parse_args().selections // SAMPLE_COUNT // SELECTIONS_PER_SCRIPT
    sample_interval = max(scripts_per_sample, 1) * SELECTIONS_PER_SCRIPT
    size = MailboxSize(25, 25, filed_count=1_000, inbox_count=sample_interval * SAMPLE_COUNT)
    with (
        TemporaryDirectory() as root,
        launch_with_local_mail(Path(root), size, EXTENSION) as thunderbird,
    ):
        thunderbird.wait_for_scan(TIMEOUT)
        thunderbird.close_other_views()
        thunderbird.show_folder("Inbox")
        rows = [["0", *measure_megabytes(thunderbird)]]
        for first_row in range(0, size.inbox_count, SELECTIONS_PER_SCRIPT):
            thunderbird.run_in_chrome(
                _SELECT_ROWS, firstRow=first_row, rowCount=SELECTIONS_PER_SCRIPT
            )
            selection_count = first_row + SELECTIONS_PER_SCRIPT
            if selection_count % sample_interval == 0:
                rows.append([f"{selection_count:,}", *measure_megabytes(thunderbird)])
    print(describe_machine())
    header = ["selections", "heap in use, MB", "process, MB"]
    print_table(Table("The add-on's memory", header, rows, "Each after a garbage collection."))


if __name__ == "__main__":
    main()
