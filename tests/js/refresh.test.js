import assert from "node:assert/strict";
import { test } from "node:test";

import { keepSuggestionsCurrent } from "../../extension/background/ui/refresh.js";
import { Emitter } from "../../extension/shared/emitter.js";

/** Starts the module with mocks. `takeRefreshCalls` returns what was refreshed since its last call. */
function createFixture(context) {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const refreshed = [];
  const state = { scanning: false, paused: false, isBarOutdated: false };
  const mocks = {
    bars: {
      onSuggestionsChanged: new Emitter(),
      refreshAll: () => refreshed.push("bars"),
      refreshButtons: () => refreshed.push("bars"),
      isAnyOutdatedByScan: () => state.isBarOutdated,
    },
    folders: { onChanged: new Emitter() },
    popup: {
      onSuggestionsChanged: new Emitter(),
      refreshSuggestions: () => refreshed.push("popup"),
    },
    suggestions: { onInvalidated: new Emitter(), onSettingsChanged: new Emitter() },
    sync: { onStatusChanged: new Emitter(), getStatus: () => state },
    toolbar: { refreshSuggestions: () => refreshed.push("toolbar") },
  };
  keepSuggestionsCurrent(mocks);
  function takeRefreshCalls() {
    context.mock.timers.tick(1_000);
    return refreshed.splice(0).sort();
  }
  return { ...mocks, state, takeRefreshCalls };
}

const ALL = ["bars", "popup", "toolbar"];

test("a burst of model changes refreshes every control once", (context) => {
  const { suggestions, takeRefreshCalls } = createFixture(context);
  suggestions.onInvalidated.emit();
  suggestions.onInvalidated.emit();
  assert.deepEqual(takeRefreshCalls(), ALL);
  assert.deepEqual(takeRefreshCalls(), []);
});

test("during a scan only an outdated bar is refreshed, and all controls at its end", (context) => {
  const { state, suggestions, sync, takeRefreshCalls } = createFixture(context);
  state.scanning = true;
  suggestions.onInvalidated.emit();
  assert.deepEqual(takeRefreshCalls(), []);
  state.isBarOutdated = true;
  suggestions.onInvalidated.emit();
  assert.deepEqual(takeRefreshCalls(), ["bars"]);
  state.scanning = false;
  sync.onStatusChanged.emit();
  assert.deepEqual(takeRefreshCalls(), ALL);
});

test("a paused scan does not hold back a refresh", (context) => {
  const { state, suggestions, takeRefreshCalls } = createFixture(context);
  Object.assign(state, { scanning: true, paused: true });
  suggestions.onInvalidated.emit();
  assert.deepEqual(takeRefreshCalls(), ALL);
});

test("the bar and the popup follow each other during a scan", (context) => {
  const { bars, popup, state, takeRefreshCalls } = createFixture(context);
  state.scanning = true;
  popup.onSuggestionsChanged.emit();
  assert.deepEqual(takeRefreshCalls(), ["bars", "toolbar"]);
  bars.onSuggestionsChanged.emit();
  assert.deepEqual(takeRefreshCalls(), ["popup"]);
});
