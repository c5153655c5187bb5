/** The progress of the scan, as the bar and the pages show it. */

import { sumNumbers } from "../../shared/arrays.js";
import { Emitter } from "../../shared/emitter.js";

/** @import { FolderState, FolderStates } from "./folder-state.js" */

/** Listeners are notified at most once in this interval. */
const NOTIFY_INTERVAL_MS = 200;

/**
 * @typedef {object} SyncStatus Its counts cover filed mail only.
 * @property {boolean} scanning Whether messages are left to learn, even if the scan is paused.
 * @property {boolean} paused
 * @property {number} done The part of `total` that needs no more work.
 * @property {number} total The messages that Thunderbird counts.
 * @property {number} learned The messages that the host has learned.
 * @property {string[]} waiting The ids of the folders whose mail Thunderbird cannot supply now.
 */

export class StatusTracker {
  onChanged = new Emitter();
  /** True until the folders are first counted, since there may be mail to learn. */
  isStarting = true;
  /** True during "Download now". */
  isFetching = false;
  /** True from the first listing of a folder that has mail to the end of the following replay. */
  isFirstScanRunning = false;
  isPaused = false;
  /** The filed messages that the host has learned. */
  learnedCount = 0;
  #states;
  #isNotificationScheduled = false;
  #notifiedJson = "";

  /** @param {FolderStates} states */
  constructor(states) {
    this.#states = states;
  }

  /** @returns {SyncStatus} */
  getStatus() {
    const filed = this.#states.listSynced().filter(({ folder }) => folder?.isSuggestible);
    const total = sumNumbers(filed.map((state) => state.messageCount ?? 0));
    const remainingCount = sumNumbers(filed.map((state) => state.remainingCount ?? 0));
    const waiting = filed.filter((state) => state.isWaiting && !state.isLikelyEmptyParent());
    return {
      scanning: this.isStarting || this.isFetching || this.isFirstScanRunning || remainingCount > 0,
      paused: this.isPaused,
      done: Math.max(total - remainingCount, 0),
      total,
      learned: this.learnedCount,
      waiting: this.isFetching ? [] : waiting.map(({ id }) => id),
    };
  }

  /** Emits `onChanged` after a short delay, if the status differs from the last one emitted. */
  scheduleNotification() {
    if (this.#isNotificationScheduled) {
      return;
    }
    this.#isNotificationScheduled = true;
    setTimeout(() => {
      this.#isNotificationScheduled = false;
      const json = JSON.stringify(this.getStatus());
      if (json !== this.#notifiedJson) {
        this.#notifiedJson = json;
        this.onChanged.emit();
      }
    }, NOTIFY_INTERVAL_MS);
  }

  /**
   * @param {FolderState} state
   * @param {number} messageCount The messages that the folder has just learned.
   */
  addProgress(state, messageCount) {
    if (state.folder?.isSuggestible) {
      this.learnedCount += messageCount;
      state.remainingCount = Math.max((state.remainingCount ?? 0) - messageCount, 0);
      this.scheduleNotification();
    }
  }
}
