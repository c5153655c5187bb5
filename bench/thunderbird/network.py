"""Times the first scan, opening messages and triage on a slow link, with no offline copies."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.measure import build_table_from_columns, describe_machine, print_table
from bench.thunderbird.instances import (
    BYTES_PER_SECOND,
    IMAP_INBOX,
    ROUND_TRIP_SECONDS,
    TIMEOUT,
    clear_model,
    launch_with_slow_link,
    pause_scan,
    write_baseline_addon,
)
from bench.thunderbird.selection import time_selection
from bench.thunderbird.synthetic_mail import generate_mailbox
from harness.link import Link
from harness.page import Page
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until

FOLDER_COUNT = 20
INBOX_COUNT = 200
OPENING_COUNT = 7
IDLE_SECONDS = 2.3
"""Longer than the idle time after which the scan resumes its downloads."""

_TIME_LISTING = """
    const start = performance.now();
    for (const { id } of await messenger.folders.query({ isRoot: false })) {
      if (!id.includes("Folder")) continue;
      let page = await messenger.messages.list(id);
      while (page.id) page = await messenger.messages.continueList(page.id);
    }
    return (performance.now() - start) / 1000;
"""
_TIME_SCAN = """
    const start = performance.now();
    await messenger.storage.local.set({ scanPaused: false });
    while (swiftfile.getSyncStatus().learned < filedCount) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return (performance.now() - start) / 1000;
"""
_GET_TRIAGE_SUMMARY = 'return document.getElementById("summary").textContent'
# Wraps Thunderbird's API to record which messages are downloaded, and which of them reach the host
# in a request for suggestions. The second part takes effect at the next connection to the host.
_RECORD_DOWNLOADS = r"""
    window.downloads = { started: new Set(), used: new Set() };
    const { getRaw } = messenger.messages;
    messenger.messages.getRaw = (id, options) => {
      window.downloads.started.add(id);
      return getRaw(id, options);
    };
    function recordUse(key, value) {
      if (key === "raw" && value) window.downloads.used.add(value.match(/^Message-ID:.*/m)[0]);
      return value;
    }
    const { connectNative } = messenger.runtime;
    messenger.runtime.connectNative = (name) => {
      const port = connectNative(name);
      const { postMessage } = port;
      port.postMessage = (request) => {
        if (request.type.startsWith("suggest")) JSON.stringify(request, recordUse);
        postMessage(request);
      };
      return port;
    };
"""


def measure_slow_link(filed_count: int) -> dict[str, str]:
    generators = generate_mailbox(FOLDER_COUNT, filed_count, INBOX_COUNT)
    mailbox = {folder: list(messages) for folder, messages in generators.items()}
    mailbox_bytes = sum(len(raw) for messages in mailbox.values() for raw in messages)
    with (
        TemporaryDirectory() as root,
        launch_with_slow_link(Path(root, "swiftfile"), mailbox) as (swiftfile, link),
        launch_with_slow_link(Path(root, "baseline"), mailbox) as (baseline, _),
    ):
        baseline.install_addon(write_baseline_addon(Path(root, "addon")))
        _install_paused_addon(swiftfile, link)
        for thunderbird in swiftfile, baseline:
            thunderbird.show_folder(IMAP_INBOX)
        time.sleep(IDLE_SECONDS)
        # The oldest messages come first, because the scan does not download those.
        rows = iter(range(INBOX_COUNT - 5, 0, -13))
        cells = {}

        listing_seconds = baseline.background.run_script(_TIME_LISTING)
        initial_bytes = link.downloaded_bytes
        initial_read_count = swiftfile.evaluate_in_addon("getBodyReadCount()")
        scan_seconds = swiftfile.background.run_script(_TIME_SCAN, filedCount=filed_count)
        cells["until all filed mail is known / a bare listing, s"] = (
            f"{scan_seconds:.1f} / {listing_seconds:.1f}"
        )
        cells["downloaded by then, bytes"] = f"{link.downloaded_bytes - initial_bytes:,}"
        cells["opening during the scan / alone, median, and longest, ms"] = _compare_openings(
            swiftfile, baseline, islice(rows, OPENING_COUNT), lambda: time.sleep(IDLE_SECONDS)
        )

        swiftfile.wait_for_body_downloads(TIMEOUT)
        read_count = swiftfile.evaluate_in_addon("getBodyReadCount()") - initial_read_count
        message_percentage = 100 * read_count / (filed_count + INBOX_COUNT)
        byte_percentage = 100 * (link.downloaded_bytes - initial_bytes) / mailbox_bytes
        cells["downloaded in the end, per cent of messages / of bytes"] = (
            f"{message_percentage:.0f} / {byte_percentage:.0f}"
        )

        _record_downloads(swiftfile)
        cells["opening right after triage / alone, median, and longest, ms"] = _compare_openings(
            swiftfile,
            baseline,
            islice(rows, OPENING_COUNT),
            lambda: _open_and_close_triage(swiftfile),
        )
        return cells | _time_triage(swiftfile)


def _install_paused_addon(thunderbird: Thunderbird, link: Link) -> None:
    """Install the add-on with its scan paused, its model empty and no message downloaded."""
    link.is_stalled = True
    thunderbird.install_addon()
    pause_scan(thunderbird)
    link.is_stalled = False
    clear_model(thunderbird)
    thunderbird.close_other_views()


def _record_downloads(thunderbird: Thunderbird) -> None:
    thunderbird.background.run_script(_RECORD_DOWNLOADS)
    thunderbird.kill_host()
    wait_until(thunderbird.find_host_process, "the host to restart")
    wait_until(lambda: thunderbird.evaluate_in_addon("getHostState().code") == "ready")
    thunderbird.wait_for_scan(TIMEOUT)
    thunderbird.wait_for_body_downloads(TIMEOUT)
    thunderbird.background.run_script(
        "for (const ids of Object.values(window.downloads)) ids.clear()"
    )


def _compare_openings(
    swiftfile: Thunderbird, baseline: Thunderbird, rows: Iterable[int], prepare: Callable[[], None]
) -> str:
    """Time the display of each of `rows`. `prepare` runs before each selection in `swiftfile`."""
    durations = []
    baseline_durations = []
    for row in rows:
        baseline_durations.append(time_selection(baseline, row, has_bar=False)["text"])
        prepare()
        durations.append(time_selection(swiftfile, row, has_bar=False)["text"])
    median = statistics.median(durations)
    baseline_median = statistics.median(baseline_durations)
    ratio = median / baseline_median
    return f"{median:.0f} / {baseline_median:.0f} = {ratio:.2f}, {max(durations):.0f}"


def _open_triage(thunderbird: Thunderbird) -> Page:
    folder_id = thunderbird.get_folder_id(IMAP_INBOX)
    return thunderbird.open_page(f"pages/triage/triage.html?folder={folder_id}")


def _open_and_close_triage(thunderbird: Thunderbird) -> None:
    """Close triage while it still has downloads queued."""
    _open_triage(thunderbird)
    time.sleep(1.5)
    thunderbird.close_other_views()


def _time_triage(thunderbird: Thunderbird) -> dict[str, str]:
    start = time.perf_counter()
    page = _open_triage(thunderbird)
    wait_until(
        lambda: str(INBOX_COUNT) in page.run_script(_GET_TRIAGE_SUMMARY), "every row", TIMEOUT
    )
    listing_seconds = time.perf_counter() - start
    wait_until(lambda: page.get_attributes("[data-state=ready]", "id"), "every body", TIMEOUT)
    total_seconds = time.perf_counter() - start
    started_count, used_count = thunderbird.background.run_script(
        "return [window.downloads.started.size, window.downloads.used.size]"
    )
    return {
        f"triage of {INBOX_COUNT}, every row / all refined, s": (
            f"{listing_seconds:.1f} / {total_seconds:.1f}"
        ),
        "triage and openings, messages read / used": f"{started_count} / {used_count}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench network", description=__doc__)
    parser.add_argument("messages", type=int, nargs="?", default=2_000, help="filed messages")
    filed_count = parser.parse_args().messages
    columns = {f"{filed_count:,} filed messages": measure_slow_link(filed_count)}
    print(describe_machine())
    note = (
        f"A round trip of {ROUND_TRIP_SECONDS * 1000:.0f} ms, "
        f"and {BYTES_PER_SECOND / 1e6:.0f} MB/s."
    )
    print_table(build_table_from_columns("A slow link", columns, note))


if __name__ == "__main__":
    main()
