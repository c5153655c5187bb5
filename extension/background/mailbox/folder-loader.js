/**
 * Makes Thunderbird index or download folders. It lists nothing in a folder that was never
 * displayed, and no API call loads one, so each folder is displayed in a background tab. That takes
 * the keyboard focus for a moment, and changes the folder pane and Recent Folders. It is therefore
 * used only for "Download now", and for a move or an undo that needs the folder's message list.
 */

import { TaskQueue, pollUntil, withTimeout } from "../../shared/async.js";

const POLL_INTERVAL_MS = 25;
const CREATE_TAB_TIMEOUT_MS = 15_000;
const UPDATE_TAB_TIMEOUT_MS = 2_000;
/**
 * How long a folder stays displayed while it shows no sign of loading. An empty remote folder never
 * shows one. A folder continues to load after the tab has left it.
 */
const DISPLAY_TIMEOUT_MS = { remote: 2_000, local: 15_000 };
const INDEX_TIMEOUT_MS = 120_000;

/**
 * @typedef {{id: string, remote: boolean}} LoadableFolder
 * @typedef {ReturnType<typeof createFolderLoader>} FolderLoader
 *
 * @typedef {object} FolderCount
 * @property {number} total Includes messages that are marked as deleted, and messages that the
 *   server has counted but Thunderbird has not listed.
 * @property {boolean} opened Whether the folder has ever been displayed.
 */

export function createFolderLoader() {
  const queue = new TaskQueue();

  /**
   * Displays each of `folders` in a background tab. The result never rejects.
   * @param {LoadableFolder[]} folders
   */
  function loadFolders(folders) {
    return queue.add(() => displayFolders(folders).catch(console.warn));
  }

  /**
   * Has Thunderbird index a local folder that has no index.
   * @param {LoadableFolder} folder
   * @returns {Promise<boolean>} Whether the folder's messages can be listed.
   */
  async function ensureIndexed(folder) {
    const isIndexed = async () => folder.remote || Boolean(await getFolderCount(folder.id));
    if (await isIndexed()) {
      return true;
    }
    await loadFolders([folder]);
    return pollUntil(isIndexed, { timeoutMs: INDEX_TIMEOUT_MS, intervalMs: POLL_INTERVAL_MS });
  }

  return {
    loadFolders,
    ensureIndexed,
  };
}

/**
 * @param {string} folderId
 * @returns {Promise<FolderCount | undefined>} Undefined for a local folder without an index, which
 *   Thunderbird builds when the folder is first displayed.
 */
export async function getFolderCount(folderId) {
  const info = await messenger.folders.getFolderInfo(folderId).catch(() => undefined);
  if (!info) {
    return undefined;
  }
  return { total: Math.max(info.totalMessageCount ?? 0, 0), opened: Boolean(info.lastUsed) };
}

/** @param {LoadableFolder[]} folders */
async function displayFolders(folders) {
  const { tabId, folderModesEnabled } = await createBackgroundTab();
  try {
    for (const folder of folders) {
      // A remote folder that is displayed offline would look like an empty one afterwards.
      if (folder.remote && !navigator.onLine) {
        continue;
      }
      // Rejects if the user has closed the tab.
      await messenger.tabs.get(tabId);
      await displayFolder(tabId, folder);
    }
  } finally {
    // A folder pane that showed only favourites has gained the mode "all", and has saved it.
    await messenger.mailTabs.update(tabId, { folderModesEnabled }).catch(() => {});
    await messenger.tabs.remove(tabId).catch(() => {});
  }
}

/**
 * @param {number} tabId
 * @param {LoadableFolder} folder
 */
async function displayFolder(tabId, { id, remote }) {
  const update = messenger.mailTabs.update(tabId, { displayedFolderId: id, folderMode: "all" });
  // While a folder is being indexed, the call displays it and then fails to describe the tab.
  await withTimeout(UPDATE_TAB_TIMEOUT_MS, update).catch(() => {});
  const isLoaded = async () => {
    const count = await getFolderCount(id);
    return count !== undefined && (!remote || count.total > 0);
  };
  const timeoutMs = remote ? DISPLAY_TIMEOUT_MS.remote : DISPLAY_TIMEOUT_MS.local;
  await pollUntil(isLoaded, { timeoutMs, intervalMs: POLL_INTERVAL_MS });
}

/** A new mail tab always becomes the active one, so the user's tab is activated again at once. */
async function createBackgroundTab() {
  const existingTabs = await messenger.tabs.query({});
  const existingTabIds = new Set(existingTabs.map(({ id }) => id));

  /** @param {{tabId: number, previousTabId?: number}} activation */
  async function restoreActiveTab({ tabId, previousTabId }) {
    const tab = await messenger.tabs.get(tabId).catch(() => undefined);
    if (tab?.type === "mail" && !existingTabIds.has(tabId) && previousTabId !== undefined) {
      messenger.tabs.update(previousTabId, { active: true });
    }
  }

  messenger.tabs.onActivated.addListener(restoreActiveTab);
  try {
    // Without a message pane, no message can be displayed and marked as read.
    const creation = messenger.mailTabs.create({ messagePaneVisible: false });
    // The call never settles if the tab is closed while it loads.
    return await withTimeout(CREATE_TAB_TIMEOUT_MS, creation);
  } finally {
    messenger.tabs.onActivated.removeListener(restoreActiveTab);
  }
}
