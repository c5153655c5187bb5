import assert from "node:assert/strict";
import { test } from "node:test";

import { Backlog } from "../../extension/background/sync/backlog.js";
import { MockMailbox } from "./mock-sync.js";

test("a slow server's mail is learned from envelopes, and the newest 30% read", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans", 120);
  const sync = await mailbox.start();
  const newestSubjects = folder.headers.slice(-36).map(({ subject }) => subject);
  assert.equal(mailbox.getLearnedCount(folder), 120);
  assert.deepEqual(mailbox.readSubjects, newestSubjects.toReversed());
  assert.equal(sync.hasPendingBodies(folder.id), false);
  await mailbox.start();
  assert.equal(mailbox.readSubjects.length, 36);
});

for (const [description, messageCount, downloadMs] of [
  ["a small account", 20, 500],
  ["an account that answers quickly", 120, 50],
]) {
  test(`all bodies of ${description} are read`, async (context) => {
    const mailbox = new MockMailbox(context);
    mailbox.downloadMs = downloadMs;
    mailbox.addFolder("imap:Plans", messageCount);
    await mailbox.start();
    assert.equal(mailbox.host.bodies.size, messageCount);
  });
}

for (const [messageCount, downloadMs, expectedCount] of [
  [1_001, 50, 1_001],
  [1_001, 70, 100],
  [120, 70, 36],
]) {
  test(`a busy computer reads ${expectedCount} bodies that take ${downloadMs} ms`, async (context) => {
    const mailbox = new MockMailbox(context);
    mailbox.lookupMs = 20;
    mailbox.idleTimeoutMs = 200_000;
    mailbox.downloadMs = downloadMs;
    mailbox.addFolder("imap:Plans", messageCount);
    await mailbox.start();
    assert.equal(mailbox.host.bodies.size, expectedCount);
  });
}

test("downloads back off while the server is down, and resume when online", async (context) => {
  const mailbox = new MockMailbox(context);
  mailbox.isServerDown = true;
  mailbox.addFolder("imap:Plans", 20);
  await mailbox.start();
  await mailbox.advanceClock(20_000);
  assert.equal(mailbox.readSubjects.length, 5);
  mailbox.isServerDown = false;
  mailbox.setOnline(true);
  await mailbox.waitUntilIdle();
  assert.equal(mailbox.host.bodies.size, 20);
});

test("bodies that are missing at a restart are read after it", async (context) => {
  const mailbox = new MockMailbox(context);
  mailbox.isServerDown = true;
  mailbox.addFolder("imap:Plans", 20);
  await mailbox.start();
  mailbox.isServerDown = false;
  await mailbox.start();
  assert.equal(mailbox.host.bodies.size, 20);
});

/** Returns the ids that a backlog of `count` messages yields, with every download charged. */
function drainBacklog(count, getProperties = () => ({}), isFree = false) {
  const entries = Array.from({ length: count }, (_, id) => {
    return { id, date: id, size: 10_000, needsBody: true, ...getProperties(id) };
  });
  const backlog = new Backlog(entries);
  const takenIds = [];
  while (backlog.hasNext(isFree)) {
    const entry = backlog.takeNext(isFree);
    backlog.deductFromBudget(entry);
    takenIds.push(entry.id);
  }
  return takenIds;
}

test("at most a third of a folder is downloaded, newest first, even over many starts", () => {
  assert.deepEqual(drainBacklog(10), [9, 8, 7]);
  assert.equal(drainBacklog(5_000).length, 100);
  assert.equal(drainBacklog(5_000, undefined, true).length, 5_000);

  const resume = (count, firstReadId) => {
    return drainBacklog(count, (id) => ({ needsBody: id < firstReadId }));
  };
  assert.deepEqual([resume(10, 8), resume(10, 7), resume(5_000, 4_900)], [[7], [], []]);

  const addAttachment = (id) => (id === 9 ? { size: 900_000 } : {});
  assert.deepEqual(drainBacklog(10, addAttachment), [8, 7, 6]);
});
