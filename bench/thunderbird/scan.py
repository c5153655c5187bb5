"""Times the first scan of synthetic mail, against a loop that only lists and reads the messages."""

import argparse
import json
import statistics
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from bench.measure import build_table_from_columns, describe_machine, print_table
from bench.thunderbird.instances import clear_model, pause_scan
from bench.thunderbird.synthetic_mail import generate_message
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until

MEAN_FOLDER_SIZE = 80
IDLE_SECONDS = 20
PROBE_INTERVAL_SECONDS = 0.5

_PROBE_SUBJECT = "probe"
_PROBE_MESSAGE = (
    f"From: sender1@folder1.example\nSubject: {_PROBE_SUBJECT}\nMessage-ID: <probe@x>\n\n"
    "baba babe\n"
).encode()
_READ_ALL_MESSAGES = """
    for (const { id } of await messenger.folders.query({ isRoot: false })) {
      let page = await messenger.messages.list(id);
      while (page) {
        for (const header of page.messages) {
          await messenger.messages.getRaw(header.id, { data_format: "BinaryString" });
        }
        page = page.id && (await messenger.messages.continueList(page.id));
      }
    }
"""
_RUN_SCAN = """
    await messenger.storage.local.set({ scanPaused: false });
    while (swiftfile.getSyncStatus().paused) await new Promise((resolve) => setTimeout(resolve));
    await swiftfile.waitUntilSynced();
"""
# Unlike the bar's request, predictEach is not cached, so each call reads and ranks the message.
_TIME_SUGGESTION = """
    const start = performance.now();
    await swiftfile.predictEach([await messenger.messages.get(id)], { readBodies: true });
    return performance.now() - start;
"""
# Records the intervals between the calls of a 20 ms timer on the main thread.
_START_STALL_MONITOR = """
    window.timerIntervals = [];
    let previousTime = window.performance.now();
    window.stallTimer = window.setInterval(() => {
      const time = window.performance.now();
      window.timerIntervals.push(time - previousTime);
      previousTime = time;
    }, 20);
"""
_STOP_STALL_MONITOR = "window.clearInterval(window.stallTimer); return window.timerIntervals"
_MEASURE_ADDON_BYTES = """
    const manager = Cc["@mozilla.org/memory-reporter-manager;1"]
      .getService(Ci.nsIMemoryReporterManager);
    let addonBytes = 0;
    function addReport(_process, path, _kind, _units, amount) {
      if (path.startsWith("explicit/") && path.includes("moz-extension")) addonBytes += amount;
    }
    await new Promise((resolve) =>
      manager.getReportsExtended(addReport, null, resolve, null, false, true, ""));
    return addonBytes;
"""


class ScriptTiming(NamedTuple):
    seconds: float
    longest_stall_ms: float
    """The longest time for which the main window did not respond."""
    suggestion_ms: list[float]
    """The durations of suggestions that were requested while the script ran."""


def generate_skewed_mailbox(message_count: int) -> dict[str, Iterable[bytes]]:
    """Return an Inbox with one message, and folders whose sizes follow Zipf's law."""
    random = Random(1)
    folder_indexes = range(max(message_count // MEAN_FOLDER_SIZE, 1))
    weights = [1 / (index + 1) for index in folder_indexes]
    assignments = random.choices(folder_indexes, weights, k=message_count)

    def generate_folder(folder_index: int) -> Iterator[bytes]:
        for number, assigned_index in enumerate(assignments, 1):
            if assigned_index == folder_index:
                yield generate_message(number, folder_index, random)

    folders = {f"Folder {index}": generate_folder(index) for index in folder_indexes}
    return {"Inbox": [_PROBE_MESSAGE], **folders}


def time_background_script(thunderbird: Thunderbird, script: str) -> ScriptTiming:
    """Start `script` in the background page, and request suggestions until it has finished."""
    probe_id = thunderbird.get_message_id("Inbox", _PROBE_SUBJECT)
    thunderbird.run_in_chrome(_START_STALL_MONITOR)
    thunderbird.background.run_script(
        f"""
        const start = performance.now();
        window.durationMs = null;
        (async () => {{{script}}})().then(() => (window.durationMs = performance.now() - start));
        """
    )
    suggestion_ms = []
    duration_ms = None
    while duration_ms is None:
        time.sleep(PROBE_INTERVAL_SECONDS)
        suggestion_ms.append(thunderbird.background.run_script(_TIME_SUGGESTION, id=probe_id))
        duration_ms = thunderbird.background.run_script("return window.durationMs")
    timer_intervals = thunderbird.run_in_chrome(_STOP_STALL_MONITOR)
    return ScriptTiming(duration_ms / 1000, max(timer_intervals), suggestion_ms)


def measure_idle_cpu_ms(thunderbird: Thunderbird) -> float:
    """Return the CPU time that the host and the add-on's process use in IDLE_SECONDS."""
    addon_process_id = thunderbird.run_in_chrome(
        "return getBackgroundBrowser().frameLoader.remoteTab.osPid"
    )
    processes = [psutil.Process(addon_process_id), wait_until(thunderbird.find_host_process)]

    def get_cpu_seconds() -> float:
        return sum(times.user + times.system for times in map(psutil.Process.cpu_times, processes))

    start = get_cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return 1000 * (get_cpu_seconds() - start)


def measure_scan(message_count: int, repeat: int) -> dict[str, str]:
    with (
        TemporaryDirectory() as root,
        Thunderbird(Path(root), local=generate_skewed_mailbox(message_count)) as thunderbird,
    ):
        baseline_timings = []
        scan_timings = []
        for _ in range(repeat):
            pause_scan(thunderbird)
            clear_model(thunderbird)
            baseline_timings.append(time_background_script(thunderbird, _READ_ALL_MESSAGES))
            scan_timings.append(time_background_script(thunderbird, _RUN_SCAN))
        status = thunderbird.evaluate_in_addon("getSyncStatus()")
        if status["learned"] != message_count:
            raise RuntimeError(f"expected {message_count} learned messages: {json.dumps(status)}")
        addon_bytes = thunderbird.run_in_chrome(_MEASURE_ADDON_BYTES)

        thunderbird.restart()
        thunderbird.wait_until_idle()
        restart_read_count = thunderbird.evaluate_in_addon("getBodyReadCount()")
        # The garbage from startup is collected some seconds later, which is not a cost of idling.
        time.sleep(IDLE_SECONDS)
        idle_cpu_ms = measure_idle_cpu_ms(thunderbird)

    baseline = min(baseline_timings)
    scan = min(scan_timings)
    values = {
        "bare loop, messages/s": message_count / baseline.seconds,
        "first scan, messages/s": message_count / scan.seconds,
        "first scan, per cent of the bare loop": 100 * baseline.seconds / scan.seconds,
        "window's longest stall in the bare loop, ms": baseline.longest_stall_ms,
        "window's longest stall in the scan, ms": scan.longest_stall_ms,
        "a suggestion during the bare loop, median ms": statistics.median(baseline.suggestion_ms),
        "a suggestion during the scan, median ms": statistics.median(scan.suggestion_ms),
        "a suggestion during the scan, longest ms": max(scan.suggestion_ms),
        "messages read at the next start": restart_read_count,
        f"CPU of add-on and host in {IDLE_SECONDS} idle seconds, ms": idle_cpu_ms,
    }
    cells = {label: f"{value:.0f}" for label, value in values.items()}
    return cells | {"add-on's memory after the scan, MB": f"{addon_bytes / 1e6:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench scan", description=__doc__)
    parser.add_argument("messages", type=int, nargs="*", default=[2_000, 20_000])
    parser.add_argument("--repeat", type=int, default=2, help="runs, of which the fastest counts")
    arguments = parser.parse_args()
    columns = {
        f"{count:,} messages": measure_scan(count, arguments.repeat) for count in arguments.messages
    }
    print(describe_machine())
    print_table(build_table_from_columns("First scan", columns))


if __name__ == "__main__":
    main()
