import assert from "node:assert/strict";
import { test } from "node:test";

import { MockMailbox } from "./mock-sync.js";

/** Returns one header for each item: a subject, and optionally a tag. */
function createTaggedHeaders(mailbox, folder, ...items) {
  return items.flatMap(([subject, ...tags]) => mailbox.createHeaders(folder, 1, { subject, tags }));
}

function getScannedTags(mailbox) {
  return Object.fromEntries(mailbox.host.tags);
}

test("untagged mail is sent once, if it is read and not older than all tags", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes");
  folder.headers = createTaggedHeaders(mailbox, folder, ["old"], ["tagged", "work"], ["new"]);
  folder.headers.push(...mailbox.createHeaders(folder, 1, { read: false }));
  await mailbox.start();
  assert.deepEqual(getScannedTags(mailbox), { tagged: ["work"], new: [] });

  folder.headers.push(...createTaggedHeaders(mailbox, folder, ["later"], ["also", "home"]));
  await mailbox.start();
  assert.deepEqual(getScannedTags(mailbox), { tagged: ["work"], new: [], also: ["home"] });
});

test("an untagged copy does not remove the tags of a message", async (context) => {
  const mailbox = new MockMailbox(context);
  const [first, second] = ["local:First", "local:Second"].map((path) => mailbox.addFolder(path));
  first.headers = createTaggedHeaders(mailbox, first, ["copied", "work"]);
  const [{ id, folder }] = mailbox.createHeaders(second, 1);
  second.headers = [{ ...first.headers[0], id, folder, tags: [] }];
  await mailbox.start();
  assert.deepEqual(getScannedTags(mailbox), { copied: ["work"] });
});

for (const isRestarted of [false, true]) {
  const suffix = isRestarted ? ", across a restart" : "";
  test(`a folder that is loaded later gives its untagged mail too${suffix}`, async (context) => {
    const mailbox = new MockMailbox(context);
    const late = mailbox.addFolder("imap:Late");
    const early = mailbox.addFolder("local:Early");
    late.serverHeaders = createTaggedHeaders(mailbox, late, ["a", "work"], ["b"]);
    early.headers = createTaggedHeaders(mailbox, early, ["c"], ["d", "home"]);
    await mailbox.start();
    assert.deepEqual(getScannedTags(mailbox), { d: ["home"] });

    early.headers.push(...createTaggedHeaders(mailbox, early, ["arrived later"]));
    mailbox.isServerDown = isRestarted;
    mailbox.openFolder(late);
    await mailbox.waitUntilIdle();
    if (isRestarted) {
      mailbox.isServerDown = false;
      await mailbox.start();
    }
    assert.deepEqual(getScannedTags(mailbox), { a: ["work"], b: [], c: [], d: ["home"] });
    assert.equal(mailbox.host.flags.untagged.size, 0);
  });
}

test("the tag scan downloads nothing, and sends envelopes for unread bodies", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("imap:Plans", 120);
  folder.headers[0].tags = ["work"];
  await mailbox.start();
  assert.deepEqual([mailbox.host.tags.size, mailbox.readSubjects.length], [120, 36]);
});

test("the replay runs to its end after the tag scan, and is announced", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 3);
  const sync = await mailbox.start();
  const sliceCounts = [];
  sync.onTagModelChanged.addListener(() => sliceCounts.push(mailbox.host.replaySliceCount));
  folder.headers[0].tags = ["work"];
  await sync.reconcileFolders();
  await mailbox.waitUntilIdle();
  assert.deepEqual([mailbox.host.tags.size, sliceCounts], [3, [0]]);
});

test("a replay that an earlier run left unfinished ends after a start", async (context) => {
  const mailbox = new MockMailbox(context);
  mailbox.setPaused(true);
  mailbox.host.replaySliceCount = 50;
  const sync = await mailbox.start();
  assert.equal(mailbox.host.replaySliceCount, 0);

  mailbox.host.replaySliceCount = 50;
  mailbox.connection.onChanged.emit();
  await mailbox.runUntilSettled(sync.waitUntilIdle());
  assert.equal(mailbox.host.replaySliceCount, 0);
});

test("a burst of requests causes one replay, which a reconciliation preempts", async (context) => {
  const mailbox = new MockMailbox(context);
  const folder = mailbox.addFolder("local:Taxes", 3);
  const sync = await mailbox.start();
  let announcementCount = 0;
  sync.onTagModelChanged.addListener(() => announcementCount++);
  const sliceCountsAtListing = [];
  mailbox.host.intercept = (method) => {
    if (method === "rehearseModels" && mailbox.host.replaySliceCount === 5) {
      sync.reconcileFolders([folder.id]);
    } else if (method === "beginFolderSync") {
      sliceCountsAtListing.push(mailbox.host.replaySliceCount);
    }
  };
  for (let batchIndex = 0; batchIndex < 5; batchIndex++) {
    mailbox.host.replaySliceCount = 10;
    sync.requestReplay();
    await mailbox.advanceClock(50);
  }
  await mailbox.waitUntilIdle();
  assert.deepEqual([sliceCountsAtListing, announcementCount], [[4], 1]);
  assert.equal(mailbox.host.replaySliceCount, 0);
});
