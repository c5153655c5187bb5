/**
 * Measures how long the message in the focused tab is on screen, and reports when it counts as
 * opened or read. Also reports that it was printed, or that its attachments were saved.
 */

import { refreshHeader } from "../mailbox/message-identity.js";

/**
 * @import { Selection, SelectionTracker } from "../mailbox/selection.js"
 * @import { EventKind, Reporter } from "./reporter.js"
 */

/**
 * @typedef {object} DwellRecord The time on screen of one selection.
 * @property {boolean | Promise<boolean>} wasAutoSelected Whether Thunderbird selected the message
 *   because the previous one was moved or deleted.
 * @property {number} elapsedMs Up to the last time that the timer stopped.
 * @property {number} nextThresholdIndex An index into `THRESHOLDS`.
 */

/**
 * The dwell time after which each event is reported. A message that is passed with a held arrow
 * key does not reach the first.
 * @type {{kind: EventKind, dwellMs: number}[]}
 */
const THRESHOLDS = [
  { kind: "opened", dwellMs: 1_000 },
  { kind: "read", dwellMs: 4_000 },
];
/** "Save All" starts one download for each attachment. Downloads this close are one event. */
const SAVE_ALL_INTERVAL_MS = 2_000;

/**
 * @param {object} dependencies
 * @param {(messageId: number) => boolean} dependencies.isMoving
 * @param {Reporter} dependencies.reporter
 * @param {SelectionTracker} dependencies.selection
 */
export function createDwellTracker({ isMoving, reporter, selection }) {
  /** @type {WeakMap<Selection, DwellRecord>} Only selections whose bar has been painted. */
  const records = new WeakMap();
  /** @type {{record: DwellRecord, startedAt: number, timerId: number} | undefined} */
  let runningTimer;
  /** @type {number | undefined} The active tab of the focused window. */
  let focusedTabId;
  let latestFocusQueryId = 0;
  let lastDownloadAt = 0;

  async function updateFocusedTab() {
    const queryId = ++latestFocusQueryId;
    const windows = await messenger.windows.getAll({ populate: true }).catch(() => []);
    if (queryId === latestFocusQueryId) {
      const focusedWindow = windows.find(({ focused }) => focused);
      focusedTabId = focusedWindow?.tabs?.find(({ active }) => active)?.id;
      restartTimer();
    }
  }

  /** Stops the running timer, and starts one for the focused tab's next threshold, if any. */
  function restartTimer() {
    const now = performance.now();
    if (runningTimer) {
      clearTimeout(runningTimer.timerId);
      runningTimer.record.elapsedMs += now - runningTimer.startedAt;
      runningTimer = undefined;
    }
    const selected = selection.getSelection(focusedTabId);
    const record = selected && records.get(selected);
    const threshold = record && THRESHOLDS[record.nextThresholdIndex];
    if (!threshold) {
      return;
    }
    const timerId = setTimeout(async () => {
      record.nextThresholdIndex += 1;
      restartTimer();
      if (!(await record.wasAutoSelected)) {
        reporter.reportEvent(selected.headers[0], threshold.kind);
      }
    }, threshold.dwellMs - record.elapsedMs);
    runningTimer = { record, startedAt: now, timerId };
  }

  /**
   * Reports an event for the tab's message, provided that its bar has been painted.
   * @param {number | undefined} tabId
   * @param {EventKind} kind
   */
  function reportForTab(tabId, kind) {
    const selected = selection.getSelection(tabId);
    if (selected && records.has(selected)) {
      reporter.reportEvent(selected.headers[0], kind);
    }
  }

  /**
   * A download does not identify its message, so it is attributed to the focused tab's. It is not
   * compared with that message's attachments, because Thunderbird decrypts mail to list them.
   * @param {messenger.downloads.DownloadItem} download
   */
  async function handleDownload({ url }) {
    if (/^https?:/.test(url)) {
      return;
    }
    const intervalMs = Date.now() - lastDownloadAt;
    lastDownloadAt = Date.now();
    if (intervalMs > SAVE_ALL_INTERVAL_MS) {
      const [tab] = await messenger.tabs.query({ active: true, lastFocusedWindow: true });
      reportForTab(tab?.id, "attachment-saved");
    }
  }

  /** @param {messenger.messages.MessageHeader} header */
  async function hasLeftFolder(header) {
    return isMoving(header.id) || (await refreshHeader(header)) === null;
  }

  selection.onChanged.addListener(restartTimer);
  messenger.windows.onFocusChanged.addListener(updateFocusedTab);
  messenger.tabs.onActivated.addListener(updateFocusedTab);
  messenger.tabs.onRemoved.addListener(restartTimer);
  messenger.downloads.onCreated.addListener(handleDownload);

  return {
    reportForTab,

    /** @param {Selection} selected A selection whose bar is painted. Repeated calls are ignored. */
    startMeasuring(selected) {
      if (!records.has(selected)) {
        const { previousHeader } = selected;
        const wasAutoSelected = previousHeader ? hasLeftFolder(previousHeader) : false;
        records.set(selected, { wasAutoSelected, elapsedMs: 0, nextThresholdIndex: 0 });
        updateFocusedTab();
      }
    },
  };
}
