import assert from "node:assert/strict";
import { test } from "node:test";

import { MockMailbox } from "./mock-sync.js";

test("a remote folder that was never loaded waits until it is fetched", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans");
  folder.serverHeaders = mailbox.createHeaders(folder, 3);
  const sync = await mailbox.start();
  assert.deepEqual(sync.getStatus().waiting, [folder.id]);
  assert.equal(await mailbox.runUntilSettled(sync.fetchWaitingFolders()), 0);
  assert.equal(mailbox.getLearnedCount(folder), 3);
});

test("a lost index forgets nothing, also after a restart", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans", 3);
  await mailbox.start();
  folder.serverHeaders = folder.headers.splice(0);
  await mailbox.start();
  folder.pendingHeaders = folder.serverHeaders.splice(0);
  const sync = await mailbox.start();
  await sync.reconcileFolders();
  await mailbox.waitUntilIdle();
  assert.deepEqual([mailbox.getLearnedCount(folder), sync.getStatus().waiting], [3, [folder.id]]);
});

test("a remote folder that was emptied does not wait, also after a restart", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans", 3);
  await mailbox.start();
  mailbox.deleteMessages(folder, folder.headers);
  await mailbox.waitUntilIdle();
  const sync = await mailbox.start();
  assert.deepEqual([mailbox.getLearnedCount(folder), sync.getStatus().waiting], [0, []]);
});

for (const isReported of [false, true]) {
  const kind = isReported ? "with" : "without";
  test(`a folder is empty if all is marked as deleted, ${kind} an event`, async (context) => {
    const mailbox = new MockMailbox(context);
    const folder = mailbox.addFolder("imap:Plans", 3);
    await mailbox.start();
    const sync = await mailbox.start();
    folder.markedDeletedCount = 3;
    if (isReported) {
      mailbox.deleteMessages(folder, folder.headers);
    } else {
      folder.headers = [];
      await sync.reconcileFolders();
    }
    await mailbox.waitUntilIdle();
    assert.deepEqual([mailbox.getLearnedCount(folder), sync.getStatus().waiting], [0, []]);
  });
}

test("a new folder that counts mail but lists none keeps it, and waits", async (context) => {
  const mailbox = new MockMailbox(context);
  const inbox = mailbox.addFolder("imap:INBOX", 3, { role: "inbox" });
  const sync = await mailbox.start();
  const folder = mailbox.addFolder("imap:New", 0, { lastUsed: new Date() });
  folder.pendingHeaders = mailbox.createHeaders(folder, 2);
  mailbox.confirmMove(mailbox.createMove(inbox, folder), { isPending: true });
  await mailbox.waitUntilIdle();
  assert.deepEqual([mailbox.getLearnedCount(folder), sync.getStatus().waiting], [1, [folder.id]]);
  mailbox.openFolder(folder);
  await mailbox.waitUntilIdle();
  assert.deepEqual([mailbox.getLearnedCount(folder), sync.getStatus().waiting], [3, []]);
});

for (const listedCount of [2, 1_500]) {
  test(`counted mail is learned once it is listed beside ${listedCount} more`, async (context) => {
    const mailbox = new MockMailbox(context);
    mailbox.downloadMs = 61;
    const folder = mailbox.addFolder("imap:Plans", listedCount);
    folder.pendingHeaders = mailbox.createHeaders(folder, 3);
    await mailbox.start();
    mailbox.openFolder(folder);
    await mailbox.waitUntilIdle();
    assert.equal(mailbox.getLearnedCount(folder), listedCount + 3);
  });
}

test("filing to a large folder with mail marked as deleted does not list it", async (context) => {
  const mailbox = new MockMailbox(context);
  const source = mailbox.addFolder("local:Source", 2);
  const target = mailbox.addFolder("imap:Target", 1_500, { markedDeletedCount: 5 });
  await mailbox.start();
  mailbox.takeListedFolderIds();
  mailbox.confirmMove(mailbox.createMove(source, target));
  await mailbox.waitUntilIdle();
  assert.deepEqual(mailbox.takeListedFolderIds(), []);
});

test("a folder that starts to accept mail without an event is learned", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Parent", 0, { fileable: false });
  await mailbox.start();
  folder.fileable = true;
  folder.serverHeaders = mailbox.createHeaders(folder, 3);
  mailbox.openFolder(folder);
  await mailbox.advanceClock(1_000);
  assert.equal(mailbox.getLearnedCount(folder), 3);
});

test("a parent folder without known mail is not reported, but is fetched", async (context) => {
  const mailbox = new MockMailbox(context);
  const parent = mailbox.addFolder("imap:Work");
  const child = mailbox.addFolder("imap:Work/Plans");
  parent.serverHeaders = mailbox.createHeaders(parent, 2);
  const sync = await mailbox.start();
  assert.deepEqual(sync.getStatus().waiting, [child.id]);
  await mailbox.runUntilSettled(sync.fetchWaitingFolders());
  assert.equal(mailbox.getLearnedCount(parent), 2);
});

test("a parent folder is reported if it counts mail or has learned some", async (context) => {
  const mailbox = new MockMailbox(context);
  const counted = mailbox.addFolder("imap:Counted");
  const learned = mailbox.addFolder("imap:Learned", 2);
  mailbox.addFolder("imap:Counted/Child", 1);
  mailbox.addFolder("imap:Learned/Child", 1);
  counted.pendingHeaders = mailbox.createHeaders(counted, 2);
  await mailbox.start();
  learned.serverHeaders = learned.headers.splice(0);
  const sync = await mailbox.start();
  assert.deepEqual(sync.getStatus().waiting.toSorted(), [counted.id, learned.id]);
});

test("an empty folder stops waiting when the user opens it", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Empty");
  const sync = await mailbox.start();
  assert.deepEqual(sync.getStatus().waiting, [folder.id]);
  mailbox.openFolder(folder);
  await mailbox.waitUntilIdle();
  assert.deepEqual(sync.getStatus().waiting, []);
});
