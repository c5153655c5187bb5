/**
 * Lists folders whatever their counts, one at a time, while sync is idle. Equal counts can hide a
 * change: one message has left a folder and another has entered it.
 */

/**
 * @import { FolderStates } from "./folder-state.js"
 * @import { Scheduler } from "./scheduler.js"
 */

/** How long sync must be idle before a pass begins. */
const IDLE_DELAY_MS = 60_000;
/** The delay between two folders of one pass. */
const STEP_DELAY_MS = 2_000;
/** The interval of the full pass, which lists every folder and scans tags. */
const FULL_PASS_INTERVAL_MS = 6 * 3_600_000;
/** A folder with up to this many messages is also listed after each change. */
const MAX_SMALL_FOLDER_SIZE = 1_000;

/** @param {{scheduler: Scheduler, states: FolderStates}} dependencies */
export function startPeriodicReconciliation({ scheduler, states }) {
  let nextFullPassAt = 0;
  /** Whether the last step requested a listing, so that the next one follows sooner. */
  let isPassRunning = false;
  /** @type {number | undefined} */
  let timer;

  function runStep() {
    const isFullPass = Date.now() >= nextFullPassAt;
    const syncedStates = states.listSynced();
    for (const state of syncedStates) {
      const isSmall = (state.messageCount ?? 0) <= MAX_SMALL_FOLDER_SIZE;
      state.isPeriodicListingDue ||= isFullPass || (state.isDirty && isSmall);
      state.isDirty = false;
    }
    if (isFullPass) {
      nextFullPassAt = Date.now() + FULL_PASS_INTERVAL_MS;
    }
    const dueState = syncedStates.find((state) => state.isPeriodicListingDue);
    if (dueState) {
      isPassRunning = true;
      dueState.isPeriodicListingDue = false;
      dueState.requestListing();
    } else {
      timer = setTimeout(runStep, nextFullPassAt - Date.now());
    }
    if (isFullPass) {
      scheduler.schedule("scanTags");
    }
  }

  scheduler.onWoken.addListener(() => clearTimeout(timer));
  scheduler.onIdle.addListener(() => {
    timer = setTimeout(runStep, isPassRunning ? STEP_DELAY_MS : IDLE_DELAY_MS);
    isPassRunning = false;
  });
}
