import assert from "node:assert/strict";
import { test } from "node:test";

import { MockMailbox } from "./mock-sync.js";

async function startWithTwoFolders(context) {
  const mailbox = new MockMailbox(context);
  const inbox = mailbox.addFolder("local:Inbox", 3, { role: "inbox" });
  const taxes = mailbox.addFolder("local:Taxes", 2);
  const sync = await mailbox.start();
  mailbox.takeListedFolderIds();
  const getCounts = () => [inbox, taxes].map((folder) => mailbox.getLearnedCount(folder));
  return { mailbox, inbox, taxes, sync, getCounts };
}

test("a confirmed move is learned without a listing or a read", async (context) => {
  const { mailbox, inbox, taxes, sync, getCounts } = await startWithTwoFolders(context);
  const move = mailbox.createMove(inbox, taxes);
  mailbox.confirmMove(move);
  await mailbox.waitUntilIdle();
  assert.deepEqual(getCounts(), [2, 3]);
  assert.deepEqual([...mailbox.host.chosen], [move.header.subject]);
  assert.deepEqual([mailbox.takeListedFolderIds(), sync.getReadCount()], [[], 5]);
});

test("a filing is learned when it starts, and forgotten if it fails", async (context) => {
  const { mailbox, inbox, taxes, getCounts } = await startWithTwoFolders(context);
  const move = mailbox.createMove(inbox, taxes);
  mailbox.busyFolderIds = new Set([inbox.id, taxes.id]);
  mailbox.moves.onStarted.emit([move]);
  await mailbox.waitUntilIdle();
  assert.deepEqual(getCounts(), [2, 3]);
  mailbox.moves.onChanged.emit([Object.assign(move, { state: "refused", failure: "failed" })]);
  await mailbox.waitUntilIdle();
  assert.deepEqual(getCounts(), [3, 2]);
});

test("a renamed folder and its subfolders keep what they learned", async (context) => {
  const { mailbox, taxes, sync } = await startWithTwoFolders(context);
  const child = mailbox.addFolder("local:Taxes/2025", 1);
  await mailbox.waitUntilIdle();
  mailbox.takeListedFolderIds();
  const from = taxes.id;
  taxes.id = from.replace("Taxes", "Money");
  child.id = `${taxes.id}/2025`;
  mailbox.folders.invalidate();
  mailbox.events.onFolderRenamed.emit({ from, to: taxes.id });
  await mailbox.waitUntilIdle();
  assert.deepEqual([mailbox.getLearnedCount(taxes), mailbox.getLearnedCount(child)], [2, 1]);
  assert.deepEqual([mailbox.takeListedFolderIds(), sync.getStatus().total], [[], 3]);
});

for (const [description, selectedMs, selectedIndex, expectedCount] of [
  ["was just selected", 1_000, 0, 1],
  ["was not selected", 1_000, 1, 0],
  ["was left selected for six minutes", 360_000, 0, 0],
]) {
  const verbPhrase = expectedCount ? "is" : "is not";
  test(`a deletion ${verbPhrase} the user's if the message ${description}`, async (context) => {
    const { mailbox, inbox, getCounts } = await startWithTwoFolders(context);
    const headers = [inbox.headers[selectedIndex]];
    const selection = { headers, isComplete: true, selectedAt: Date.now() - selectedMs };
    mailbox.selection.onChanged.emit({ selection });
    mailbox.deleteMessages(inbox, [inbox.headers[0]]);
    await mailbox.waitUntilIdle();
    assert.deepEqual([mailbox.host.deleted.length, getCounts()], [expectedCount, [2, 2]]);
  });
}

test("deleting one of two duplicates keeps the message learned", async (context) => {
  const { mailbox, taxes } = await startWithTwoFolders(context);
  const duplicates = mailbox.createHeaders(taxes, 2, { subject: "duplicate" });
  taxes.headers.push(...duplicates);
  mailbox.emitCount(taxes);
  await mailbox.waitUntilIdle();
  mailbox.deleteMessages(taxes, duplicates.slice(1));
  await mailbox.waitUntilIdle();
  assert.ok(mailbox.host.getSubjects(taxes.id).has("duplicate"));
});

test("moved mail is not forgotten while its placeholder header is replaced", async (context) => {
  const mailbox = new MockMailbox(context);
  const inbox = mailbox.addFolder("imap:INBOX", 3, { role: "inbox" });
  const trash = mailbox.addFolder("imap:Trash", 0, { role: "trash" });
  await mailbox.start();
  mailbox.confirmMove(mailbox.createMove(inbox, trash));
  await mailbox.waitUntilIdle();
  trash.serverHeaders = trash.headers.splice(0);
  mailbox.emitCount(trash);
  await mailbox.advanceClock(1_000);
  assert.equal(mailbox.getLearnedCount(trash), 1);
  mailbox.openFolder(trash);
  await mailbox.waitUntilIdle();
  assert.equal(mailbox.getLearnedCount(trash), 1);

  trash.headers = [];
  mailbox.emitCount(trash);
  await mailbox.waitUntilIdle();
  assert.equal(mailbox.getLearnedCount(trash), 0);
});
