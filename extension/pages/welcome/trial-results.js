/** Shows how often the suggestions would have been right for the mail that is already filed. */

import { sleep } from "../../shared/async.js";
import { formatPercent, getText } from "../../shared/i18n.js";
import { getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { formatTrial } from "../components/trial.js";

/** @import { SyncStatus } from "../components/sync-status.js" */
/** @import { Trial } from "../components/trial.js" */

/** The host replays the mail after the scan, and reports no end. It is polled after each delay. */
const POLL_DELAYS_MS = [0, 500, 1_000, 2_000, 6_000, 15_000, 30_000];
/** After a longer delay than this, an empty result means that there is too little mail. */
const MAX_PENDING_DELAY_MS = 1_000;

/** @typedef {Trial | "pending" | "too-little-mail" | "unavailable"} TrialState */

/** Returns a listener for the sync status, which renders the trial after each scan. */
export function createTrialUpdater() {
  let previousKey = "";
  let polling = new AbortController();

  return (/** @type {SyncStatus} */ { problem, scanning, learned }) => {
    const key = problem ? "problem" : `${scanning || learned}`;
    if (key === previousKey) {
      return;
    }
    previousKey = key;
    polling.abort();
    if (problem) {
      renderTrial("unavailable");
    } else if (scanning) {
      renderTrial("pending");
    } else {
      polling = new AbortController();
      pollTrial(polling.signal);
    }
  };
}

/** @param {AbortSignal} signal */
async function pollTrial(signal) {
  for (const delayMs of POLL_DELAYS_MS) {
    await sleep(delayMs);
    if (signal.aborted) {
      return;
    }
    const statistics = await callBackground("getStatistics").catch(() => undefined);
    if (!statistics || signal.aborted) {
      continue;
    }
    if (statistics.trial?.messages) {
      renderTrial(statistics.trial);
    } else {
      renderTrial(delayMs > MAX_PENDING_DELAY_MS ? "too-little-mail" : "pending");
    }
  }
}

/** @param {TrialState} state */
function renderTrial(state) {
  getElement("results").hidden = state === "unavailable";
  getElement("figures").hidden = typeof state === "string";
  if (typeof state === "string") {
    const textName = state === "too-little-mail" ? "trialNone" : "trialLater";
    getElement("trial").textContent = getText(textName);
    return;
  }
  getElement("trial").textContent = formatTrial(state);
  getElement("trial-first").textContent = formatPercent(state.first / state.messages);
  getElement("trial-offered").textContent = formatPercent(state.offered / state.messages);
}
