/** Timeouts, polling, retry delays and a serial queue for asynchronous work. */

/** The rejection of `withTimeout`. */
export class TimeoutError extends Error {}

/**
 * @param {number} durationMs
 * @returns {Promise<undefined>}
 */
export function sleep(durationMs) {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}

/**
 * Settles as `promise` does, or rejects with a `TimeoutError` after `timeoutMs`. The operation
 * behind `promise` is not cancelled.
 * @template T
 * @param {number} timeoutMs
 * @param {Promise<T>} promise
 * @returns {Promise<T>}
 */
export function withTimeout(timeoutMs, promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new TimeoutError(`Operation timed out after ${timeoutMs} ms`));
    }, timeoutMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Calls `check` until it returns a truthy value or `timeoutMs` has elapsed. It is called at least
 * once, and once more after the last wait. An error from `check` rejects the result.
 * @template T
 * @param {() => T | Promise<T>} check
 * @param {object} options
 * @param {number} options.timeoutMs
 * @param {number} [options.intervalMs] The longest wait between two calls.
 * @param {(durationMs: number) => Promise<unknown>} [options.wait] Replaces `sleep`, so that an
 *   event can end the wait early.
 * @returns {Promise<T>} The last result of `check`, which is falsy after a timeout.
 */
export async function pollUntil(check, { timeoutMs, intervalMs = timeoutMs, wait = sleep }) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await check();
    const remainingMs = deadline - Date.now();
    if (result || remainingMs <= 0) {
      return result;
    }
    await wait(Math.min(intervalMs, remainingMs));
  }
}

/** Exponential backoff: each delay is twice the previous one, from `initialMs` up to `maxMs`. */
export class Backoff {
  #initialMs;
  #maxMs;
  #nextMs;

  /** @param {{initialMs: number, maxMs: number}} limits */
  constructor({ initialMs, maxMs }) {
    this.#initialMs = initialMs;
    this.#maxMs = maxMs;
    this.#nextMs = initialMs;
  }

  /** Returns the delay before the next attempt, in milliseconds, and doubles the one after it. */
  takeDelayMs() {
    const delayMs = this.#nextMs;
    this.#nextMs = Math.min(2 * delayMs, this.#maxMs);
    return delayMs;
  }

  /** Returns to `initialMs`, after an attempt has succeeded. */
  reset() {
    this.#nextMs = this.#initialMs;
  }
}

/** Runs asynchronous tasks one at a time, in order. A task that fails does not stop the queue. */
export class TaskQueue {
  /** The number of tasks that are queued or running. */
  length = 0;
  /** @type {Promise<unknown>} */
  #lastTask = Promise.resolve();

  /**
   * @template T
   * @param {() => T | Promise<T>} task
   * @returns {Promise<T>} The result of `task`.
   */
  add(task) {
    this.length++;
    const result = this.#lastTask.then(task).finally(() => this.length--);
    this.#lastTask = result.catch(() => {});
    // `result` counts as handled. A derived promise logs a rejection that the caller ignores.
    return result.then((value) => value);
  }

  async waitUntilEmpty() {
    while (this.length) {
      await this.#lastTask;
    }
  }
}

/** Waits while Thunderbird loads the next message, on the thread that also serves add-ons. */
export function waitForMessageLoad() {
  return sleep(300);
}
