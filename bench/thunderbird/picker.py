"""Times opening the folder picker, and typing in it. `latency` runs this."""

import statistics
import time
from collections.abc import Sequence

from bench.thunderbird.instances import NOW
from bench.thunderbird.selection import READING_SECONDS
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until

OPENING_COUNT = 9
POLL_DELAY_SECONDS = 0.6
"""Polling a popup while it opens would slow it down."""

_FILE_TO_KEY = "4"
_GO_TO_KEY = "8"
_OPEN_POPUP = f"""
    const start = {NOW};
    loadEventUtils().synthesizeKey(key, {{ altKey: true, shiftKey: true }}, window);
    return start;
"""
_GET_PAINT_TIME = "return Number(document.body.dataset.shown)"
_TIME_KEYSTROKES = """
    const input = document.getElementById("query");
    return ["f", "fo", "fld", "fld1", "fld12", "zz", "der 1", ""].map((query) => {
      const start = performance.now();
      input.value = query;
      input.dispatchEvent(new Event("input"));
      // Reading a rectangle forces the layout.
      document.body.getBoundingClientRect();
      return performance.now() - start;
    });
"""


def time_picker(swiftfile: Thunderbird, baseline: Thunderbird) -> dict[str, str]:
    keystroke_durations: list[float] = []

    def time_opening(thunderbird: Thunderbird, key: str) -> float:
        popup = thunderbird.get_page("popup.html")
        start: float = thunderbird.run_in_chrome(_OPEN_POPUP, key=key)
        time.sleep(POLL_DELAY_SECONDS)
        end: float = wait_until(lambda: popup.is_open() and popup.run_script(_GET_PAINT_TIME))
        if thunderbird is swiftfile:
            keystroke_durations.extend(popup.run_script(_TIME_KEYSTROKES))
        thunderbird.press_keys("Escape")
        wait_until(lambda: not popup.is_open(), "the popup to close")
        time.sleep(READING_SECONDS)
        return end - start

    cases = ((swiftfile, _FILE_TO_KEY), (swiftfile, _GO_TO_KEY), (baseline, _FILE_TO_KEY))
    rounds = [[time_opening(*case) for case in cases] for _ in range(OPENING_COUNT)]
    medians = [statistics.median(durations) for durations in zip(*rounds, strict=True)]
    opening_cell = " / ".join(f"{median:.0f}" for median in medians)
    return {
        "from the key to a list to file to / to go to / an empty popup, median ms": opening_cell,
        "type-ahead, a keystroke, median / longest ms": format_median_and_max(keystroke_durations),
    }


def format_median_and_max(durations: Sequence[float]) -> str:
    return f"{statistics.median(durations):.0f} / {max(durations):.0f}"
