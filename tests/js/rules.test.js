/** The real rules and moves features on a mock Thunderbird, with a host that has one rule. */

import assert from "node:assert/strict";
import { beforeEach, mock, test } from "node:test";

import { HostError } from "../../extension/background/host/port.js";
import {
  deriveArchiveLayout,
  getArchivePath,
} from "../../extension/background/mailbox/outcome-folders.js";
import { createRulesFeature } from "../../extension/background/rules/index.js";
import { Emitter } from "../../extension/shared/emitter.js";
import { advanceClock } from "./clock.js";
import { MockMailbox } from "./mock-moves.js";

const INBOX = "ann/Inbox";
const TARGET = "ann/A";
const START_TIME = Date.UTC(2026, 0, 1);

let mailbox;
let host;
let selection;

/** Its rule files every message of ann's Inbox. A message's identity is its subject. */
class MockHost {
  timing = "arrival";
  dueAt = 0;
  isAvailable = true;
  /** By subject: "started", "filed" or "exempt". Any other message is waiting. */
  states = new Map();
  observedMoves = [];
  /** Is called while `rules.start` is being served. */
  handleStart = () => {};
  onChanged = new Emitter();

  connection = {
    onChanged: this.onChanged,
    state: { code: "ready" },
    runWithRetry: async (operation) => {
      while (!this.isAvailable) {
        await this.onChanged.waitForEvent();
      }
      return operation();
    },
  };
  outbox = { waitUntilEmpty: async () => {} };
  client = {
    rules: {
      list: async () => {
        if (!this.isAvailable) {
          throw new HostError("dead");
        }
        const enabledAt = START_TIME / 1000;
        return { rules: [{ id: "rule", accounts: ["ann"], enabledAt, pauseReason: null }] };
      },
      checkTargets: async () => {},
      match: async ({ items }) => ({ decisions: items.map((item) => this.#decideAction(item)) }),
      start: async ({ identities }) => {
        this.#setStates(identities, "started");
        this.handleStart();
        return { identities };
      },
      finish: async ({ identities, isFiled }) =>
        this.#setStates(identities, isFiled ? "filed" : undefined),
      observe: async ({ moves }) => {
        for (const { envelope, target } of moves) {
          this.observedMoves.push(`${envelope.subject} ${target}`);
          this.states.set(envelope.subject, "exempt");
        }
      },
    },
  };

  #setStates(subjects, state) {
    for (const subject of subjects) {
      this.states.set(subject, state);
    }
  }

  #decideAction({ mail: { envelope }, isRead, isRetry }) {
    const state = this.states.get(envelope.subject);
    if (state && !(state === "started" && isRetry)) {
      return { action: "ignore" };
    }
    if (this.timing === "read" && !isRead) {
      return { action: "wait", awaitsRead: true };
    }
    if (Date.now() < this.dueAt * 1000) {
      return { action: "wait", dueAt: this.dueAt };
    }
    return { action: "file", identity: envelope.subject, ruleId: "rule", target: TARGET };
  }
}

function advanceTime(durationMs) {
  return advanceClock(mock.timers, durationMs, durationMs > 60_000 ? 1000 : 100);
}

function startRules() {
  const events = { ...mailbox.events, onNewMail: new Emitter(), onDeparted: new Emitter() };
  const getTree = async () => mailbox.tree;
  const folders = { getTree, getClassifiedTree: getTree, onChanged: new Emitter() };
  const sync = { getStatus: () => ({ scanning: false }) };
  mailbox.events = events;
  createRulesFeature({ host, mailbox: { events, folders, selection }, moves: mailbox.moves, sync });
  host.onChanged.emit();
  return advanceTime(1000);
}

function deliverMessages(subjects, fields = {}) {
  const headers = subjects.map((subject) => ({
    ...mailbox.addMessage(INBOX, subject, "text", { date: Date.now(), read: false, ...fields }),
    new: true,
  }));
  mailbox.events.onNewMail.emit({ folderId: INBOX, headers: Promise.resolve(headers) });
  return headers;
}

function selectMessage(header) {
  selection.selectedId = header?.id;
  selection.onChanged.emit();
}

function listSubjects(folderId) {
  return mailbox.listHeaders(folderId).map(({ subject }) => subject);
}

beforeEach(() => {
  mock.timers.reset();
  mock.timers.enable({ apis: ["setTimeout", "Date"], now: START_TIME });
  mock.method(console, "warn", () => {});
  mailbox = new MockMailbox();
  mailbox.tree.get(INBOX).role = "inbox";
  host = new MockHost();
  selection = {
    onChanged: new Emitter(),
    getSelectionKind: ({ id }) => (id === selection.selectedId ? "single" : null),
    restoredHeaders: [],
  };
  globalThis.messenger.tabs.onRemoved = { addListener() {} };
  globalThis.messenger.mailTabs = {
    getSelectedMessages: async () => ({ messages: selection.restoredHeaders }),
  };
});

test("mail from before the start is filed, except what is starred or was restored on screen", async () => {
  const fields = { date: START_TIME };
  mailbox.addMessage(INBOX, "plain", "text", fields);
  mailbox.addMessage(INBOX, "starred", "text", { ...fields, flagged: true });
  selection.restoredHeaders = [mailbox.addMessage(INBOX, "on screen", "text", fields)];
  mailbox.addMessage("ann/B", "not in the Inbox", "text", fields);
  await startRules();
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(TARGET), ["plain"]);
  assert.equal(host.states.get("plain"), "filed");
});

test("new mail waits for Thunderbird's junk check, longer in a burst, and junk stays", async () => {
  await startRules();
  const [junk] = deliverMessages(Array.from({ length: 100 }, (_, index) => `mail ${index}`));
  await advanceTime(11_000);
  assert.deepEqual(mailbox.calls, []);
  mailbox.updateMessage(junk, { junk: true });
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(INBOX), ["mail 0"]);
  assert.ok(mailbox.calls.every(({ count }) => count <= 25));
});

test("nothing moves without a host, or while the user goes through the list", async () => {
  await startRules();
  host.isAvailable = false;
  deliverMessages(["one"]);
  await advanceTime(20_000);
  host.isAvailable = true;
  for (let step = 0; step < 10; step++) {
    selectMessage({ id: -step });
    host.onChanged.emit();
    await advanceTime(1500);
  }
  assert.deepEqual(mailbox.calls, []);
  await advanceTime(8000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("a backlog waits until the user has paused for 15 s, and is then filed completely", async () => {
  await startRules();
  deliverMessages(Array.from({ length: 26 }, (_, index) => `mail ${index}`));
  mailbox.addMessage(INBOX, "listed, but never reported", "text", { date: Date.now() });
  for (let step = 0; step < 3; step++) {
    selectMessage({ id: -step });
    await advanceTime(14_000);
  }
  assert.deepEqual(mailbox.calls, []);
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(INBOX), []);
});

test("a message is filed when the user has read it and selected another", async () => {
  host.timing = "read";
  await startRules();
  const [first, second] = deliverMessages(["first", "second"]);
  await advanceTime(8000);
  selectMessage(first);
  mailbox.updateMessage(first, { read: true });
  await advanceTime(600_000);
  assert.deepEqual(listSubjects(TARGET), []);
  selectMessage(second);
  await advanceTime(8000);
  assert.deepEqual(listSubjects(TARGET), ["first"]);
});

test("a message that is being read on another device stays for five minutes", async () => {
  host.timing = "read";
  await startRules();
  const [header] = deliverMessages(["one"]);
  await advanceTime(8000);
  mailbox.updateMessage(header, { read: true });
  await advanceTime(290_000);
  assert.deepEqual(listSubjects(TARGET), []);
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("a message is filed at its due time, without any event", async () => {
  host.dueAt = START_TIME / 1000 + 200;
  await startRules();
  deliverMessages(["one"]);
  await advanceTime(190_000);
  assert.deepEqual(listSubjects(TARGET), []);
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("a message that is selected just before its move stays until it is left", async () => {
  await startRules();
  const [header] = deliverMessages(["one"]);
  host.handleStart = () => selectMessage(header);
  await advanceTime(20_000);
  assert.deepEqual([mailbox.calls, host.states.get("one")], [[], undefined]);
  host.handleStart = () => {};
  selectMessage(undefined);
  await advanceTime(8000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("a message that is marked as unread after the host's decision stays", async () => {
  host.timing = "read";
  await startRules();
  const [header] = deliverMessages(["one"], { read: true });
  host.handleStart = () => mailbox.updateMessage(header, { read: false });
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(INBOX), ["one"]);
});

test("a tab whose message never loads does not stop the rules", async () => {
  globalThis.messenger.tabs.query = async () => [{ id: 1, type: "messageDisplay" }];
  globalThis.messenger.messageDisplay = { getDisplayedMessages: () => new Promise(() => {}) };
  await startRules();
  deliverMessages(["one"]);
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("mail that arrives already read is found by the change of the count", async () => {
  await startRules();
  mailbox.addMessage(INBOX, "one", "text", { date: Date.now() });
  mailbox.events.onFolderCountChanged.emit({ folderId: INBOX, messageCount: 1 });
  await advanceTime(8000);
  assert.deepEqual(listSubjects(TARGET), ["one"]);
});

test("old unread mail from the first download of an Inbox is no arrival", async () => {
  await startRules();
  const oldSubjects = Array.from({ length: 21 }, (_, index) => `old ${index}`);
  deliverMessages(oldSubjects, { date: 0 });
  deliverMessages(["wrong clock"], { date: 0 });
  await advanceTime(20_000);
  assert.deepEqual(listSubjects(TARGET), ["wrong clock"]);
});

test("the host hears of a move back, and of a waiting message that another client removed", async () => {
  await startRules();
  deliverMessages(["returned"]);
  await advanceTime(8000);
  mailbox.moveNatively(mailbox.listHeaders(TARGET)[0], INBOX);
  host.timing = "read";
  const [removed] = deliverMessages(["removed"]);
  await advanceTime(8000);
  mailbox.removeMessage(removed);
  mailbox.events.onDeleted.emit({ headers: [removed] });
  await advanceTime(1000);
  assert.deepEqual(host.observedMoves, [`returned ${INBOX}`, "removed "]);
});

for (const fault of ["refuse", "down"]) {
  test(`a move that fails with "${fault}" is retried at growing intervals`, async () => {
    await startRules();
    mailbox.getFault = () => fault;
    deliverMessages(["one"]);
    const callCounts = [];
    for (let minute = 0; minute < 4; minute++) {
      mailbox.events.onFolderCountChanged.emit({ folderId: INBOX, messageCount: 1 });
      await advanceTime(61_000);
      callCounts.push(mailbox.calls.splice(0).length);
    }
    assert.ok(callCounts[0] > callCounts[3], String(callCounts));
    mailbox.getFault = () => undefined;
    await advanceTime(400_000);
    assert.deepEqual([listSubjects(INBOX), listSubjects(TARGET)], [[], ["one"]]);
    assert.equal(host.states.get("one"), "filed");
  });
}

for (const [paths, hasMail, expectedPath] of [
  [[], false, "ann/Archives/2026"],
  [["Old"], false, "ann/Old/2026"],
  [["Old"], true, "ann/Old"],
  [["Old", "Old/2024", "Old/2024/2024-05", "Old/2025"], true, "ann/Old/2026"],
  [["Old", "Old/2025", "Old/2025/2025-05", "Old/Taxes"], false, "ann/Old/2026/2026-06"],
]) {
  test(`a rule archives to ${expectedPath} if the account has [${paths}]`, async () => {
    globalThis.messenger.accounts = { get: async () => ({ rootFolder: { id: "ann" } }) };
    for (const path of paths) {
      const fields = { id: `ann/${path}`, names: path.split("/"), role: "archive" };
      mailbox.tree.set(fields.id, { ...mailbox.tree.get(TARGET), ...fields });
    }
    if (hasMail) {
      mailbox.addMessage("ann/Old", "archived");
    }
    const layout = await deriveArchiveLayout(mailbox.tree, "ann");
    const subpath = getArchivePath(layout, Date.UTC(2026, 5, 15));
    assert.equal([layout.rootId, subpath].filter(Boolean).join("/"), expectedPath);
  });
}
