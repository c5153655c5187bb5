/** Leads a user whose mail is mostly in the Inbox to triage. */

import { sumNumbers } from "../../shared/arrays.js";
import { getText } from "../../shared/i18n.js";
import { getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";

/** @import { SyncStatus } from "../components/sync-status.js" */

const MIN_BACKLOG_SIZE = 200;
/** With more folders than this, only an Inbox that holds most of the mail is a backlog. */
const MAX_FEW_FOLDER_COUNT = 5;

/** Returns a listener for the sync status. An IMAP Inbox is often listed only during the scan. */
export function createBacklogUpdater() {
  let previousKey = "";

  return async (/** @type {SyncStatus} */ { problem, scanning, learned, total }) => {
    const key = `${Boolean(problem)} ${scanning} ${total}`;
    if (key === previousKey) {
      return;
    }
    previousKey = key;
    const { inboxMessageCount, folderCount } = await countMail();
    const filedCount = scanning ? Infinity : learned;
    const isBacklog =
      inboxMessageCount >= MIN_BACKLOG_SIZE &&
      (folderCount <= MAX_FEW_FOLDER_COUNT || inboxMessageCount > filedCount);
    getElement("backlog-text").textContent = getText("welcomeBacklog", inboxMessageCount);
    // Once shown, it stays while a later scan runs.
    if (problem || isBacklog || !scanning) {
      getElement("backlog").hidden = Boolean(problem) || !isBacklog;
    }
  };
}

async function countMail() {
  const folders = await callBackground("listFolders");
  const inboxes = folders.filter(({ specialUse }) => specialUse.includes("inbox"));
  const infos = await Promise.all(inboxes.map(({ id }) => messenger.folders.getFolderInfo(id)));
  return {
    inboxMessageCount: sumNumbers(infos.map(({ totalMessageCount = 0 }) => totalMessageCount)),
    folderCount: folders.filter(({ isSuggestible }) => isSuggestible).length,
  };
}
