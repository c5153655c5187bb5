import assert from "node:assert/strict";
import { test } from "node:test";

import { HostError } from "../../extension/background/host/port.js";
import { MockMailbox } from "./mock-sync.js";

const HOUR_MS = 3_600_000;

test("the first scan learns filed mail, then the Inbox, then the Trash", async (context) => {
  const mailbox = new MockMailbox(context);
  const trash = mailbox.addFolder("local:Trash", 2, { role: "trash" });
  const inbox = mailbox.addFolder("local:Inbox", 3, { role: "inbox" });
  const taxes = mailbox.addFolder("local:Taxes", 4);
  const sync = await mailbox.start();
  assert.deepEqual(mailbox.takeListedFolderIds(), [taxes.id, inbox.id, trash.id]);
  assert.deepEqual(sync.getStatus(), {
    scanning: false,
    paused: false,
    done: 4,
    total: 4,
    learned: 4,
    waiting: [],
  });
  assert.equal(sync.getReadCount(), 9);
});

test("after a restart, only folders whose counts differ are listed", async (context) => {
  const mailbox = new MockMailbox(context);
  mailbox.addFolder("local:Same", 3);
  const changed = mailbox.addFolder("local:Changed", 3);
  await mailbox.start();
  mailbox.takeListedFolderIds();
  changed.headers.pop();
  const sync = await mailbox.start();
  assert.deepEqual(mailbox.takeListedFolderIds(), [changed.id]);
  assert.deepEqual([mailbox.getLearnedCount(changed), sync.getReadCount()], [2, 0]);
});

test("a duplicate does not make a folder differ at every count", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Duplicates", 2);
  folder.headers[1].subject = folder.headers[0].subject;
  await mailbox.start();
  mailbox.takeListedFolderIds();
  mailbox.emitCount(folder);
  await mailbox.waitUntilIdle();
  assert.deepEqual(mailbox.takeListedFolderIds(), []);
});

test("a paused scan counts folders, and learns them when it is resumed", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 4);
  mailbox.setPaused(true);
  const sync = await mailbox.start();
  const { scanning, paused, done, total } = sync.getStatus();
  assert.deepEqual([scanning, paused, done, total], [true, true, 0, 4]);
  mailbox.setPaused(false);
  await mailbox.waitUntilIdle();
  assert.equal(mailbox.getLearnedCount(folder), 4);
});

test("a listing that the host's exit interrupts is repeated", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 4);
  let failureCount = 0;
  mailbox.host.intercept = (method) => {
    if (method === "updateMessages" && failureCount++ === 0) {
      throw new HostError("dead");
    }
  };
  await mailbox.start();
  assert.equal(mailbox.getLearnedCount(folder), 4);
});

test("a message that keeps crashing the host is learned from its envelope", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 1);
  mailbox.host.intercept = (_method, fields) => {
    if (fields?.mails?.some(({ raw }) => raw)) {
      throw new HostError("dead");
    }
  };
  await mailbox.start();
  assert.deepEqual([mailbox.getLearnedCount(folder), mailbox.host.bodies.size], [1, 0]);
});

test("a folder that changes while it is listed is listed again", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 2);
  const arrivals = mailbox.createHeaders(folder, 3);
  mailbox.host.intercept = (method) => {
    if (method === "updateMessages") {
      folder.headers.push(...arrivals.splice(0));
    }
  };
  await mailbox.start();
  assert.equal(mailbox.getLearnedCount(folder), 5);
});

test("deleted and excluded folders are forgotten", async (context) => {
  const mailbox = new MockMailbox(context);
  const folders = ["Kept", "Deleted", "Excluded"].map((it) => mailbox.addFolder(`local:${it}`, 2));
  const sync = await mailbox.start();
  folders[2].excluded = true;
  mailbox.removeFolder(folders[1]);
  await mailbox.waitUntilIdle();
  assert.deepEqual(
    folders.map((folder) => mailbox.getLearnedCount(folder)),
    [2, 0, 0],
  );
  assert.deepEqual([sync.getStatus().learned, sync.getStatus().total], [2, 2]);
});

test("a folder with moves in progress is reconciled after they end", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 2);
  const sync = await mailbox.start();
  mailbox.takeListedFolderIds();
  mailbox.busyFolderIds.add(folder.id);
  await sync.reconcileFolders([folder.id]);
  await mailbox.waitUntilIdle();
  assert.deepEqual(mailbox.takeListedFolderIds(), []);
  mailbox.busyFolderIds.clear();
  mailbox.moves.onChanged.emit([]);
  await mailbox.waitUntilIdle();
  assert.deepEqual(mailbox.takeListedFolderIds(), [folder.id]);
});

test("the periodic pass lists one folder at a time, after an idle minute", async (context) => {
  const mailbox = new MockMailbox(context);
  const small = mailbox.addFolder("local:Small", 10);
  const large = mailbox.addFolder("local:Large", 1_001);
  await mailbox.start();
  mailbox.takeListedFolderIds();
  const advanceAndTakeListedFolderIds = async (durationMs, stepMs) => {
    await mailbox.advanceClock(durationMs, stepMs);
    return mailbox.takeListedFolderIds();
  };
  const emitCounts = () => [small, large].forEach((folder) => mailbox.emitCount(folder));

  assert.deepEqual(await advanceAndTakeListedFolderIds(59_000), []);
  emitCounts();
  assert.deepEqual(await advanceAndTakeListedFolderIds(59_000), []);
  assert.deepEqual(await advanceAndTakeListedFolderIds(2_500), [small.id]);
  assert.deepEqual(await advanceAndTakeListedFolderIds(2_500), [large.id]);
  assert.deepEqual(await advanceAndTakeListedFolderIds(HOUR_MS, 10_000), []);
  emitCounts();
  assert.deepEqual(await advanceAndTakeListedFolderIds(70_000), [small.id]);
  assert.deepEqual(await advanceAndTakeListedFolderIds(4.9 * HOUR_MS, 10_000), []);
  assert.deepEqual(await advanceAndTakeListedFolderIds(0.2 * HOUR_MS, 1_000), [small.id, large.id]);
});

test("the periodic pass repairs a swap that leaves the count unchanged", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 1);
  await mailbox.start();
  folder.headers = mailbox.createHeaders(folder, 1, { subject: "replacement" });
  await mailbox.advanceClock(62_000);
  assert.deepEqual([...mailbox.host.getSubjects(folder.id)], ["replacement"]);
});

test("a folder that keeps failing is retried with exponential backoff", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans");
  folder.pendingHeaders = mailbox.createHeaders(folder, 2);
  const listingTimes = [];
  mailbox.host.intercept = (method) => {
    if (method === "beginFolderSync") {
      listingTimes.push(Date.now());
    }
  };
  await mailbox.start();
  await mailbox.advanceClock(16_000);
  const delays = listingTimes.slice(1).map((time, index) => time - listingTimes[index]);
  assert.deepEqual(
    delays.map((delayMs) => Math.floor(delayMs / 1_000)),
    [1, 2, 4, 8],
  );
});
