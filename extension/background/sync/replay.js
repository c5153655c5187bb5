/** Has the host train its folder and tag models on scanned mail in date order, slice by slice. */

import { pollUntil } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Scheduler } from "./scheduler.js"
 * @import { StatusTracker } from "./status.js"
 */

/** Each batch of a bulk tag change restarts the replay, so it waits for the last batch. */
const DEBOUNCE = { quietMs: 200, timeoutMs: 10_000 };

/** @param {{host: HostClient, scheduler: Scheduler, status: StatusTracker}} dependencies */
export function createReplay({ host, scheduler, status }) {
  /** A replay that changed the models has ended. */
  const onFinished = new Emitter();
  let hasUnannouncedChange = false;
  let requestedAt = -Infinity;

  /** The host handles one request at a time, so suggestions are served between two slices. */
  async function run() {
    for (;;) {
      const { pending, changed } = await host.rehearseModels();
      hasUnannouncedChange ||= changed;
      if (!pending) {
        break;
      }
      if (scheduler.getNextTaskName() === "reconcile") {
        scheduler.schedule("replay");
        return;
      }
    }
    status.isFirstScanRunning = false;
    status.scheduleNotification();
    if (hasUnannouncedChange) {
      hasUnannouncedChange = false;
      onFinished.emit();
    }
  }

  function debounce() {
    const { quietMs, timeoutMs } = DEBOUNCE;
    return pollUntil(() => Date.now() - requestedAt >= quietMs, { timeoutMs, intervalMs: quietMs });
  }

  return {
    onFinished,
    task: { run, debounce },

    /** Schedules the replay for a caller outside sync that has sent scanned mail to the host. */
    requestReplay() {
      requestedAt = Date.now();
      scheduler.schedule("replay");
    },
  };
}
