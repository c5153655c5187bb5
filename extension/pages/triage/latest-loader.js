/** Loads data for the cursor's row, so that a held arrow key does not queue many requests. */

import { sleep } from "../../shared/async.js";

/** A task starts only after it has been the latest for this long. */
const DEBOUNCE_MS = 80;

/** Runs one task at a time, and skips those that a later one has replaced. */
export class LatestLoader {
  /** @type {((isCurrent: () => boolean) => Promise<void>) | undefined} */
  #latestTask;
  isRunning = false;

  /**
   * @param {(isCurrent: () => boolean) => Promise<void>} [task] It must discard its result unless
   *   `isCurrent()`. Undefined only cancels the previous task.
   */
  async setTask(task) {
    this.#latestTask = task;
    if (this.isRunning) {
      return;
    }
    this.isRunning = true;
    while (this.#latestTask) {
      const currentTask = this.#latestTask;
      const isCurrent = () => currentTask === this.#latestTask;
      await sleep(DEBOUNCE_MS);
      if (isCurrent()) {
        await currentTask(isCurrent).catch(console.warn);
      }
      if (isCurrent()) {
        this.#latestTask = undefined;
      }
    }
    this.isRunning = false;
  }
}
