"""Times filing a conversation, undo, the history and the compose button. `latency` runs this."""

from bench.thunderbird.instances import TIMEOUT
from harness.thunderbird import Thunderbird

_FUNCTIONS = """
    const sleep = (durationMs) => new Promise((resolve) => setTimeout(resolve, durationMs));
    async function pollUntil(condition) {
      while (!(await condition())) await sleep(10);
    }
    async function measureMedian(runCount, operation, cleanUp) {
      const durations = [];
      while (durations.length < runCount) {
        await sleep(400);
        const start = performance.now();
        const result = await operation();
        durations.push(performance.now() - start);
        await cleanUp?.(result);
      }
      return durations.sort((a, b) => a - b)[Math.floor(runCount / 2)];
    }

    function countHistorySubjects() {
      const view = messenger.extension.getViews({ type: "tab" })
        .find(({ location }) => location.pathname.endsWith("history.html"));
      return view?.document.querySelectorAll(".message bdi").length;
    }
    async function showHistory() {
      const tab = await swiftfile.openHistory();
      await pollUntil(() => countHistorySubjects() >= 8);
      return tab;
    }
    const openEmptyTab = () => messenger.tabs.create({ url: "about:blank" });
    async function closeTab({ id }) {
      await sleep(400);
      await messenger.tabs.remove(id);
    }
"""
_TIME_FEATURES = """
    const { fileMessages, undoFiling } = swiftfile;
    const medians = {};

    const { messages } = await messenger.messages.list(inboxId);
    const fileNext = (options) => fileMessages([messages.pop()], { id: targetId }, options);
    medians.filing = await measureMedian(21, () => fileNext({}));
    medians.conversation = await measureMedian(9, () => fileNext({ conversation: true }));
    medians.undo = await measureMedian(9, () => undoFiling());

    medians.history = await measureMedian(7, showHistory, closeTab);
    medians.emptyTab = await measureMedian(7, openEmptyTab, closeTab);

    const draft = { to: "sender1@folder1.example", subject: "baba", body: "babe" };
    const openDraft = () => messenger.compose.beginNew(draft);
    // The first compose window also loads Thunderbird's editor.
    await openDraft();
    medians.composeWindow = await measureMedian(3, openDraft);
    medians.composeButton = await measureMedian(3, async () => {
      const { id: tabId } = await openDraft();
      await pollUntil(async () => /Folder/.test(await messenger.composeAction.getLabel({ tabId })));
    });
    return medians;
"""
_TIME_HISTORY_AFTER_RESTART = """
    // No message is cached now, so each is searched for in its folder.
    return {
      emptyTabAfterRestart: await measureMedian(3, openEmptyTab, closeTab),
      historyAfterRestart: await measureMedian(1, showHistory, closeTab),
    };
"""
_COMPARISONS = {
    "filing a conversation / one message": ("conversation", "filing"),
    "an undo / a filing": ("undo", "filing"),
    "the history, to a screen of subjects / opening a tab": ("history", "emptyTab"),
    "the same, first after a restart": ("historyAfterRestart", "emptyTabAfterRestart"),
    "a draft, to its button's folder / to its window": ("composeButton", "composeWindow"),
}


def time_features(thunderbird: Thunderbird) -> dict[str, str]:
    thunderbird.marionette.timeout.script = TIMEOUT
    medians = thunderbird.background.run_script(
        _FUNCTIONS + _TIME_FEATURES,
        inboxId=thunderbird.get_folder_id("Inbox"),
        targetId=thunderbird.get_folder_id("Folder 1"),
    )
    thunderbird.close_other_views()
    thunderbird.restart()
    thunderbird.wait_for_scan(TIMEOUT)
    medians |= thunderbird.background.run_script(_FUNCTIONS + _TIME_HISTORY_AFTER_RESTART)
    return {
        f"{label}, ms": f"{medians[feature]:.0f} / {medians[reference]:.0f}"
        for label, (feature, reference) in _COMPARISONS.items()
    }
