/**
 * Distinguishes deliberate presses of a shortcut from the auto-repeat of a held key. Thunderbird
 * does not report repeats, so the intervals between presses decide.
 */

import { sleep } from "../../shared/async.js";

/** Presses that are closer than this come from auto-repeat. */
const REPEAT_INTERVAL_MS = 120;
/** A held key first repeats after 250 to 660 ms, depending on the system. */
const MAX_INITIAL_DELAY_MS = 750;
/** A busy Thunderbird can report a held key's repeats this late, and then all at once. */
const MAX_REPORT_DELAY_MS = 3_000;
/** A steady rhythm has intervals that are shorter than every system's default initial delay. */
const MAX_REPEAT_INTERVAL_MS = 450;
/** The relative difference up to which two consecutive intervals count as a steady rhythm. */
const REPEAT_INTERVAL_TOLERANCE = 0.25;

export class KeyRepeatFilter {
  #lastPress = { command: "", pressedAt: 0, intervalMs: Infinity };
  #flushPresses;

  /**
   * @param {() => Promise<unknown>} flushPresses Resolves when Thunderbird has reported the presses
   *   so far. It reports none while its main thread is busy, for example with the next message.
   */
  constructor(flushPresses) {
    this.#flushPresses = flushPresses;
  }

  /**
   * Must be called for every press, without delay.
   *
   * The first repeat of a held key differs from a quick second press only in that more repeats
   * follow, so the result waits `REPEAT_INTERVAL_MS` for one. A user who files in a steady rhythm
   * would lose every other press to that wait, so such a press is accepted at once.
   * @param {string} command
   */
  async isDeliberatePress(command) {
    const previous = this.#lastPress;
    const pressedAt = performance.now();
    const intervalMs = command === previous.command ? pressedAt - previous.pressedAt : Infinity;
    const press = { command, pressedAt, intervalMs };
    this.#lastPress = press;
    if (intervalMs < REPEAT_INTERVAL_MS) {
      return false;
    }
    const isInRhythm =
      intervalMs < MAX_REPEAT_INTERVAL_MS &&
      Math.abs(intervalMs - previous.intervalMs) < REPEAT_INTERVAL_TOLERANCE * intervalMs;
    if (isInRhythm || intervalMs > MAX_REPORT_DELAY_MS) {
      return true;
    }
    if (intervalMs <= MAX_INITIAL_DELAY_MS) {
      await sleep(REPEAT_INTERVAL_MS);
    }
    await this.#flushPresses();
    return this.#lastPress === press || this.#lastPress.command !== command;
  }
}
