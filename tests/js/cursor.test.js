import assert from "node:assert/strict";
import { test } from "node:test";

import { createCursor } from "../../extension/background/ui/cursor.js";
import { Emitter } from "../../extension/shared/emitter.js";
import { advanceClock } from "./clock.js";

test("a tab whose message never loads does not block the refresh of other selections", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const feedTab = { id: 1, type: "messageDisplay" };
  const mailTab = { id: 2, type: "mail" };
  const selectedList = { id: null, messages: [{ id: 7 }] };
  globalThis.messenger = {
    tabs: { query: async () => [feedTab, mailTab] },
    mailTabs: { getSelectedMessages: async () => selectedList },
    messageDisplay: { getDisplayedMessages: () => new Promise(() => {}) },
  };
  const moves = { onChanged: new Emitter() };
  const updates = [];
  createCursor({ moves, selection: { setSelection: (tab, list) => updates.push([tab, list]) } });

  moves.onChanged.emit([{ state: "unconfirmed", failure: "unconfirmed", sentAt: 1 }]);
  await advanceClock(context.mock.timers, 4_000, 100);

  assert.deepEqual(updates, [[mailTab, selectedList]]);
});
