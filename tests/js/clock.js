/** Advances mock timers in steps, and lets pending promises settle between the steps. */
export async function advanceClock(timers, durationMs, stepMs = 50) {
  for (let elapsedMs = 0; elapsedMs < durationMs; elapsedMs += stepMs) {
    await new Promise(setImmediate);
    timers.tick(stepMs);
  }
  await new Promise(setImmediate);
}
