"""Times the display of a selected message and of its buttons. `latency` runs this."""

import itertools
import statistics
import time
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from bench.thunderbird.instances import NOW
from harness.thunderbird import Thunderbird

WARMUP_COUNT = 5
READING_SECONDS = 0.25
NEARBY_ROW_COUNT = 100
NEARBY_DISTANCES = range(2, 9)
FAR_DISTANCE = 37

# The text and the buttons are both timed to the end of the first frame that contains them, after
# the message has loaded and painting is no longer suppressed.
_SELECT_ROW = f"""
    const pane = getAbout3Pane();
    async function waitForPaint() {{
      do await new Promise(window.requestAnimationFrame);
      while (getMessagePane().contentWindow.windowUtils.paintingSuppressed);
      // A timer that is set in an animation frame runs after that frame's paint.
      return new Promise((resolve) => window.setTimeout(() => resolve({NOW})));
    }}
    function waitForElement(root, selector) {{
      return root.querySelector(selector) ?? new Promise((resolve) => {{
        const observer = new window.MutationObserver(() => {{
          const element = root.querySelector(selector);
          if (element) {{
            observer.disconnect();
            resolve(element);
          }}
        }});
        const options = {{ subtree: true, childList: true, attributeFilter: ["data-shown"] }};
        observer.observe(root, options);
      }});
    }}
    const loaded = new Promise((resolve) =>
      pane.messageBrowser.contentWindow.addEventListener("MsgLoaded", resolve, {{ once: true }}));
    const textPainted = loaded.then(waitForPaint);
    const timestamps = {{ selected: {NOW} }};
    if (row === null) {{
      const target = pane.gFolder.rootFolder.getChildNamed("Folder 0");
      pane.commandController.doCommand("cmd_moveMessage", target);
    }} else {{
      pane.threadTree.selectedIndex = row;
    }}
    await loaded;
    if (hasBar) {{
      const messageDocument = getMessagePane().contentDocument;
      const bar = await waitForElement(messageDocument, "swiftfile-bar");
      await waitForElement(bar.openOrClosedShadowRoot, ".folder");
      timestamps.buttons = await waitForPaint();
      await waitForElement(messageDocument, "swiftfile-bar[data-shown]");
      timestamps.keys = {NOW};
    }}
    timestamps.text = await textPainted;
    return timestamps;
"""


class Instances(NamedTuple):
    swiftfile: Thunderbird
    baseline: Thunderbird
    empty_script: Thunderbird
    """The baseline with an empty display script, which is the lower bound for any bar."""


def generate_nearby_rows() -> Iterator[int]:
    """Yield a random walk with steps of NEARBY_DISTANCES, within the first NEARBY_ROW_COUNT."""
    random = Random(0)
    row = NEARBY_ROW_COUNT // 2
    while True:
        yield row
        step = random.choice(NEARBY_DISTANCES) * random.choice([-1, 1])
        row += step if 0 <= row + step < NEARBY_ROW_COUNT else -step


def generate_far_rows(row_count: int) -> Iterator[int]:
    return (step * FAR_DISTANCE % row_count for step in itertools.count(3))


def time_selection(thunderbird: Thunderbird, row: int | None, *, has_bar: bool) -> dict[str, float]:
    """Select `row`, and return the ms until "text" and "buttons" are painted, and "keys" act.

    If `row` is None, the selected message is moved instead, and Thunderbird selects the next one.
    Without `has_bar`, only "text" is measured.
    """
    timestamps = thunderbird.run_in_chrome(_SELECT_ROW, row=row, hasBar=has_bar)
    time.sleep(READING_SECONDS)
    return {name: timestamp - timestamps["selected"] for name, timestamp in timestamps.items()}


def compare_selections(
    instances: Instances, case_name: str, rows: Iterable[int | None], selection_count: int
) -> dict[str, str]:
    """Select `rows` in each instance in turn, so that load affects all equally."""
    rounds = [
        [
            time_selection(thunderbird, row, has_bar=thunderbird is instances.swiftfile)
            for thunderbird in instances
        ]
        for row in itertools.islice(rows, WARMUP_COUNT + selection_count)
    ]
    swiftfile, baseline, empty_script = zip(*rounds[WARMUP_COUNT:], strict=True)

    baseline_median, baseline_p95 = _compute_median_and_p95(baseline, "text")
    cells = {"Thunderbird alone, painted text, ms": f"{baseline_median:.0f} / {baseline_p95:.0f}"}
    for label, samples, event in (
        ("an empty display script, painted text", empty_script, "text"),
        ("SwiftFile, painted text", swiftfile, "text"),
        ("SwiftFile, painted buttons", swiftfile, "buttons"),
        ("SwiftFile, keys that act", swiftfile, "keys"),
    ):
        median, p95 = _compute_median_and_p95(samples, event)
        cells[f"{label}, times that"] = f"{median / baseline_median:.2f} / {p95 / baseline_p95:.2f}"
    return {f"{case_name}: {label}": cell for label, cell in cells.items()}


def _compute_median_and_p95(samples: Iterable[dict[str, float]], event: str) -> tuple[float, float]:
    percentiles = statistics.quantiles([sample[event] for sample in samples], n=100)
    return percentiles[49], percentiles[94]
