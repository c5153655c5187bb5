import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const catalogFile = new URL("../../extension/_locales/en/messages.json", import.meta.url);
const catalog = JSON.parse(readFileSync(catalogFile));
const getMessage = (name, values) =>
  catalog[name].message.replace(/\$(\d)/g, (_, number) => values[number - 1]);
globalThis.messenger = { i18n: { getMessage } };
const { summarizeFiling } = await import("../../extension/background/ui/notice-text.js");

/** Returns a move from an Inbox to the folder A of the account ann. */
function createMove(sourceAccountId, fields) {
  return {
    header: { subject: "one" },
    from: { id: "Inbox", accountId: sourceAccountId },
    to: { id: "A", accountId: "ann" },
    state: "confirmed",
    warnings: [],
    ...fields,
  };
}

function summarizeMoves(moves, filingFields = {}) {
  const { text, isProblem } = summarizeFiling({ moves, ...filingFields }, (id) => id);
  return [text, isProblem];
}

test("a dropped move asks for a restart, unless Thunderbird has answered after all", () => {
  const warnings = ["needs-restart"];
  const unconfirmed = { warnings, state: "unconfirmed", failure: "unconfirmed" };
  const [text] = summarizeMoves([createMove("ann", unconfirmed)]);
  assert.match(text, /^The server did not confirm .* Restart Thunderbird first\.$/);
  assert.deepEqual(summarizeMoves([createMove("ben", { warnings })]), [
    "Moved to A. Restart Thunderbird. Until then, no message can be moved to that folder.",
    true,
  ]);
  assert.deepEqual(summarizeMoves([createMove("ann", { warnings })]), ["Moved to A", false]);
});

test("an undo counts only the messages that it moved", () => {
  const cancelled = createMove("ann", { state: "cancelled" });
  const undo = { undoOf: {} };
  assert.deepEqual(summarizeMoves([createMove("ann"), cancelled], undo), ["Moved back", false]);
  assert.deepEqual(summarizeMoves([cancelled], undo), [
    "Stopped before anything was moved.",
    false,
  ]);
});

test("a copy that remains in the other account is reported", () => {
  const move = createMove("ben", { warnings: ["copy-in-all-mail"] });
  assert.deepEqual(summarizeMoves([move], { undoOf: {} }), [
    "Moved back. Gmail still has a copy in All Mail.",
    true,
  ]);
});

test("a conversation of one message is reported with its count", () => {
  const [text] = summarizeMoves([createMove("ann")], { isConversation: true });
  assert.equal(text, "Moved 1 message to A");
});
