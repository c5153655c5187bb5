import assert from "node:assert/strict";
import { test } from "node:test";

import {
  BarStateStore,
  getKeyAction,
  getNextBarState,
  INITIAL_BAR_STATE,
  ownsNextBar,
} from "../../extension/background/suggestions/bar-state.js";

const CONNECTED = { type: "connected" };
const DISCONNECTED = { type: "disconnected" };
const TIMED_OUT = { type: "timed-out" };
const HIDDEN = { type: "view-sent", isHidden: true, folderIds: [], isFirstWeak: false };
const PIN_KEY = { index: 0, isPin: true };
const CONVERSATION_KEY = { index: 0, conversation: true };

function createViewSentEvent(folderIds, isFirstWeak = false) {
  return { type: "view-sent", isHidden: false, folderIds, isFirstWeak };
}

function createPaintedEvent(folderIds, isFirstWeak = false) {
  return { type: "painted", folderIds, isFirstWeak };
}

function applyEvents(events) {
  return events.reduce(getNextBarState, INITIAL_BAR_STATE);
}

/** Returns the target folder, or else the type of the action, for each of the keys 1 to 3. */
function getDigitKeyResults(state) {
  return [0, 1, 2].map((index) => {
    const action = getKeyAction(state, { index });
    return action.folderId ?? action.type;
  });
}

const FOLDER_IDS = ["a", "b", "c"];
const PAINT_EVENTS = [CONNECTED, createViewSentEvent(FOLDER_IDS), createPaintedEvent(FOLDER_IDS)];
const ALL_IGNORED = ["ignore", "ignore", "ignore"];
const ALL_POPUP = ["open-popup", "open-popup", "open-popup"];

// Each case has the events, the expected results of the digit keys, and that of a pin's key.
const CASES = {
  "no bar has connected": [[], ALL_IGNORED, "ignore"],
  "the bar has connected": [[CONNECTED], ALL_IGNORED, "ignore"],
  "the buttons are sent but not painted": [
    [CONNECTED, createViewSentEvent(FOLDER_IDS)],
    ALL_IGNORED,
    "ignore",
  ],
  "the buttons are painted": [PAINT_EVENTS, FOLDER_IDS, "file-to-pin"],
  "the timeout follows the paint": [[...PAINT_EVENTS, TIMED_OUT], FOLDER_IDS, "file-to-pin"],
  "only pins are painted": [
    [CONNECTED, createViewSentEvent([]), createPaintedEvent([])],
    ALL_IGNORED,
    "file-to-pin",
  ],
  "other content has replaced the bar": [
    [...PAINT_EVENTS, DISCONNECTED, { type: "lost" }],
    ALL_POPUP,
    "file-to-pin",
  ],
  "the bar has disconnected": [[...PAINT_EVENTS, DISCONNECTED], ALL_IGNORED, "ignore"],
  "a new bar has replaced a painted one": [[...PAINT_EVENTS, CONNECTED], ALL_IGNORED, "ignore"],
  "the same buttons are sent again": [
    [...PAINT_EVENTS, createViewSentEvent(FOLDER_IDS)],
    FOLDER_IDS,
    "file-to-pin",
  ],
  "the second button is being replaced": [
    [...PAINT_EVENTS, createViewSentEvent(["a", "x", "c"])],
    ["a", "ignore", "ignore"],
    "file-to-pin",
  ],
  "the first button is being replaced": [
    [...PAINT_EVENTS, createViewSentEvent(["x", "b", "c"])],
    ALL_IGNORED,
    "file-to-pin",
  ],
  "no bar has connected in time": [[TIMED_OUT], ALL_POPUP, "file-to-pin"],
  "a late bar has connected": [[TIMED_OUT, CONNECTED], ALL_POPUP, "file-to-pin"],
  "a late bar is painted": [[TIMED_OUT, ...PAINT_EVENTS], FOLDER_IDS, "file-to-pin"],
  "a painted bar was hidden": [[...PAINT_EVENTS, HIDDEN], ALL_POPUP, "file-to-pin"],
  "a paint is reported after the bar was hidden": [
    [CONNECTED, HIDDEN, createPaintedEvent(FOLDER_IDS)],
    ALL_POPUP,
    "file-to-pin",
  ],
  "a paint is reported without a connection": [
    [createPaintedEvent(FOLDER_IDS)],
    ALL_IGNORED,
    "ignore",
  ],
};

for (const [description, [events, expectedResults, expectedPinAction]] of Object.entries(CASES)) {
  test(`filing keys when ${description}`, () => {
    const state = applyEvents(events);
    assert.deepEqual(getDigitKeyResults(state), expectedResults);
    assert.equal(getKeyAction(state, PIN_KEY).type, expectedPinAction);
  });
}

test("the conversation key opens the popup if the first suggestion is weak", () => {
  assert.equal(getKeyAction(applyEvents(PAINT_EVENTS), CONVERSATION_KEY).folderId, "a");
  const weakState = applyEvents([...PAINT_EVENTS, createViewSentEvent(FOLDER_IDS, true)]);
  assert.equal(getKeyAction(weakState, CONVERSATION_KEY).type, "open-popup");
  assert.equal(getKeyAction(weakState, { index: 0 }).folderId, "a");
});

test("the next bar is ambiguous if the previous message's bar never connected", () => {
  const selectAfter = (events) =>
    applyEvents([{ type: "selected", previous: applyEvents(events) }]);
  assert.equal(ownsNextBar(selectAfter([])), false);
  assert.equal(ownsNextBar(selectAfter([TIMED_OUT])), false);
  assert.equal(ownsNextBar(selectAfter([...PAINT_EVENTS, DISCONNECTED])), true);
  assert.equal(ownsNextBar(selectAfter([CONNECTED, HIDDEN])), true);
});

test("a selection owns the next bar until one connects", () => {
  assert.equal(ownsNextBar(applyEvents([TIMED_OUT])), true);
  assert.equal(ownsNextBar(applyEvents([CONNECTED, DISCONNECTED])), false);
});

test("the store keeps a separate state for each selection", (context) => {
  const store = new BarStateStore();
  const [firstSelection, secondSelection] = [{}, {}];
  const handlePaint = context.mock.fn();
  store.onPainted.addListener(handlePaint);
  PAINT_EVENTS.forEach((event) => store.dispatch(firstSelection, event));
  store.dispatch(secondSelection, createPaintedEvent(FOLDER_IDS));
  assert.deepEqual(store.getPaintedFolderIds(firstSelection), FOLDER_IDS);
  assert.equal(store.getPaintedFolderIds(secondSelection), undefined);
  assert.equal(store.getPaintedFolderIds(undefined), undefined);
  assert.equal(handlePaint.mock.callCount(), 1);
});
