/** The one queue of sync's background work. It runs one task at a time, in order of priority. */

import { sleep } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { isConnectionError } from "../host/port.js";

/** The tasks, highest priority first. */
const TASK_NAMES = /** @type {const} */ (["reconcile", "replay", "dropFolders", "scanTags"]);
/** The delay after an unexpected error, so that a task that keeps failing does not spin. */
const ERROR_DELAY_MS = 5_000;

/**
 * @typedef {typeof TASK_NAMES[number]} TaskName
 *
 * @typedef {object} Task
 * @property {() => Promise<void>} run If it rejects, the task is queued again.
 * @property {() => boolean} [canRun] While it returns false, the task stays queued and others pass.
 * @property {() => Promise<unknown>} [debounce] Awaited before `run`, to merge a burst of requests.
 */

/** Ends a task early, because the scan is paused or its folder is no longer synced. */
export class InterruptedError extends Error {}

export class Scheduler {
  /** No queued task can run. Also follows every `onWoken` that brought no runnable task. */
  onIdle = new Emitter();
  /** A task was queued, or a condition of `canRun` may have changed. */
  onWoken = new Emitter();
  /** A task rejected with anything but an `InterruptedError`. */
  onTaskFailed = new Emitter();
  /** @type {Set<TaskName>} */
  #queue = new Set();
  /** @type {Record<TaskName, Task> | undefined} */
  #tasks;
  #isRunning = true;

  /**
   * Queues a task unless it is queued already. A task that is running is run again.
   * @param {TaskName} name
   */
  schedule(name) {
    this.#queue.add(name);
    this.wake();
  }

  /** Evaluates the `canRun` of the queued tasks again. */
  wake() {
    this.onWoken.emit();
  }

  /** Returns the runnable task of the highest priority, if there is one. */
  getNextTaskName() {
    const tasks = this.#tasks;
    if (!tasks) {
      return undefined;
    }
    return TASK_NAMES.find((name) => this.#queue.has(name) && (tasks[name].canRun?.() ?? true));
  }

  isIdle() {
    return !this.#isRunning && !this.getNextTaskName();
  }

  /**
   * @param {Record<TaskName, Task>} tasks
   * @param {() => Promise<void>} waitForHost Awaited before each task.
   */
  async runForever(tasks, waitForHost) {
    this.#tasks = tasks;
    for (;;) {
      const name = this.getNextTaskName();
      this.#isRunning = name !== undefined;
      if (name) {
        await (tasks[name].debounce?.() ?? sleep(0));
        await waitForHost();
        // The queue can change during either wait.
        await this.#runNextTask(tasks);
      } else {
        const woken = this.onWoken.waitForEvent();
        this.onIdle.emit();
        await woken;
      }
    }
  }

  /** @param {Record<TaskName, Task>} tasks */
  async #runNextTask(tasks) {
    const name = this.getNextTaskName();
    if (!name) {
      return;
    }
    this.#queue.delete(name);
    try {
      await tasks[name].run();
    } catch (error) {
      this.#queue.add(name);
      if (error instanceof InterruptedError) {
        return;
      }
      this.onTaskFailed.emit();
      if (!isConnectionError(error)) {
        console.error(`The sync task ${name} failed`, error);
        await sleep(ERROR_DELAY_MS);
      }
    }
  }
}
