import assert from "node:assert/strict";
import { test } from "node:test";

import { KeyRepeatFilter } from "../../extension/background/ui/key-repeat.js";
import { advanceClock } from "./clock.js";

/** Presses a key after each interval, and returns the times at which presses were accepted. */
async function simulatePresses(context, intervalsMs, commands = [], flushPresses = async () => {}) {
  context.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  context.mock.method(performance, "now", () => Date.now());
  const filter = new KeyRepeatFilter(flushPresses);
  const acceptedTimes = [];
  for (const [index, intervalMs] of intervalsMs.entries()) {
    await advanceClock(context.mock.timers, intervalMs, 5);
    filter.isDeliberatePress(commands[index] ?? "file-1").then((isDeliberate) => {
      if (isDeliberate) {
        acceptedTimes.push(Date.now());
      }
    });
  }
  await advanceClock(context.mock.timers, 1_000, 5);
  return acceptedTimes;
}

for (const initialDelayMs of [250, 500, 660]) {
  test(`a held key that repeats after ${initialDelayMs} ms is one press`, async (context) => {
    assert.deepEqual(await simulatePresses(context, [0, initialDelayMs, 35, 35, 35]), [0]);
  });
}

test("a repeat that a busy Thunderbird reports late still reveals a held key", async (context) => {
  const flushPresses = () => new Promise((resolve) => setTimeout(resolve, 100));
  assert.deepEqual(await simulatePresses(context, [0, 600, 200, 35, 35], [], flushPresses), [0]);
});

test("repeats that are all reported after a long stall are not a press", async (context) => {
  const flushPresses = () => new Promise((resolve) => setTimeout(resolve, 10));
  assert.deepEqual(await simulatePresses(context, [0, 1500, 5, 5, 35], [], flushPresses), [0]);
});

test("a press after a pause waits only for the reports so far", async (context) => {
  assert.deepEqual(await simulatePresses(context, [0, 1500]), [0, 1500]);
});

test("presses in a steady rhythm are accepted without delay", async (context) => {
  assert.deepEqual(await simulatePresses(context, [0, 300, 300, 320]), [0, 420, 600, 920]);
});

for (const intervalMs of [300, 500]) {
  test(`a key that is held after presses every ${intervalMs} ms does not repeat`, async (context) => {
    const intervalsMs = [0, intervalMs, intervalMs, 500, 35, 35, 35];
    assert.equal((await simulatePresses(context, intervalsMs)).length, 3);
  });
}

test("a different key does not count as a repeat", async (context) => {
  const acceptedTimes = await simulatePresses(context, [0, 300, 20], ["file-1", "file-1", "undo"]);
  assert.deepEqual(acceptedTimes, [0, 320, 420]);
});
