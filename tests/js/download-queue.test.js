import assert from "node:assert/strict";
import { test } from "node:test";

import { DownloadQueue } from "../../extension/background/mailbox/download-queue.js";
import { advanceClock } from "./clock.js";

const HANGING_ID = 0;

function createHeader(id, accountId = "first") {
  return { id, size: 1_000, folder: { accountId } };
}

/** Each download takes 100 ms, except that of `HANGING_ID`, which never ends. */
function createSlowQueue(context) {
  const { timers } = context.mock;
  timers.enable({ apis: ["setTimeout", "Date"] });
  const startedIds = [];
  const queue = new DownloadQueue(({ id }) => {
    startedIds.push(id);
    return new Promise((resolve) => id !== HANGING_ID && setTimeout(resolve, 100, `text ${id}`));
  });
  return { queue, startedIds, advance: (durationMs) => advanceClock(timers, durationMs) };
}

/** Requests one download for each of `priorities`, with message ids from `firstId` on. */
function requestDownloads(queue, firstId, priorities) {
  return priorities.map((priority, index) => {
    return queue.download(createHeader(firstId + index), priority);
  });
}

test("an account runs one download at a time, by priority, and each once", async (context) => {
  const { queue, startedIds, advance } = createSlowQueue(context);
  requestDownloads(queue, 1, ["background", "background", "prefetch", "interactive"]);
  const repeated = queue.download(createHeader(2), "background");
  queue.download(createHeader(9, "second"), "background");
  assert.deepEqual(startedIds, [1, 9]);
  await advance(500);
  assert.deepEqual(startedIds, [1, 9, 4, 3, 2]);
  assert.deepEqual(await repeated, { raw: "text 2", durationMs: 100 });
});

test("the selected message is downloaded at once, and delays the others", async (context) => {
  const { queue, startedIds, advance } = createSlowQueue(context);
  requestDownloads(queue, 1, ["background", "background", "interactive", "prefetch"]);
  queue.setSelectedMessage(createHeader(4));
  await advance(350);
  assert.deepEqual(startedIds, [1, 4]);
  await advance(1_600);
  assert.deepEqual(startedIds, [1, 4, 3]);
  await advance(100);
  assert.deepEqual(startedIds, [1, 4, 3, 2]);
});

test("an aborted request never starts, but a running download is delivered", async (context) => {
  const { queue, startedIds, advance } = createSlowQueue(context);
  const controller = new AbortController();
  const download = (id) => queue.download(createHeader(id), "interactive", controller.signal);
  const results = [download(1), download(2)];
  controller.abort();
  results.push(download(3));
  await advance(500);
  assert.deepEqual(startedIds, [1]);
  assert.deepEqual(await Promise.all(results), [{ raw: "text 1", durationMs: 100 }, {}, {}]);
});

test("a hanging download lets interactive requests pass, and fails the rest", async (context) => {
  const { queue, startedIds, advance } = createSlowQueue(context);
  const results = requestDownloads(queue, HANGING_ID, ["background", "prefetch", "interactive"]);
  await advance(2_100);
  assert.deepEqual(startedIds, [0, 2]);
  await advance(20_000);
  const texts = (await Promise.all(results)).map(({ raw }) => raw);
  assert.deepEqual(texts, [undefined, undefined, "text 2"]);
  queue.download(createHeader(3), "background");
  assert.deepEqual(startedIds, [0, 2, 3]);
});

test("a blocked folder starts no download, even of the selected message", async (context) => {
  const { queue, startedIds, advance } = createSlowQueue(context);
  const selected = { ...createHeader(1), folder: { accountId: "first", id: "blocked" } };
  const display = Promise.withResolvers();
  queue.blockFolderUntil(selected, display.promise);
  queue.setSelectedMessage(selected);
  queue.download(selected, "interactive");
  queue.download(createHeader(2), "prefetch");
  await advance(5_000);
  assert.deepEqual(startedIds, [2]);
  display.resolve();
  await advance(50);
  assert.deepEqual(startedIds, [2, 1]);
});

test("a download that a block interrupts is repeated when the block times out", async (context) => {
  const { timers } = context.mock;
  timers.enable({ apis: ["setTimeout", "Date"] });
  const reads = [Promise.withResolvers(), Promise.withResolvers()];
  let readCount = 0;
  const queue = new DownloadQueue(() => reads[readCount++].promise);
  const result = queue.download(createHeader(1), "background");
  queue.blockFolderUntil(createHeader(2), new Promise(() => {}));
  reads[0].reject(new Error("The stream was closed"));
  reads[1].resolve("text");
  await advanceClock(timers, 20_000);
  assert.equal(readCount, 1);
  await advanceClock(timers, 2_000);
  assert.equal((await result).raw, "text");
});
