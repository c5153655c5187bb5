/** Keeps the setting `retiredFolders` valid. The host receives it with the folder tree. */

import { TaskQueue } from "../../shared/async.js";
import { addSettingsListener, loadSettings, saveSettings } from "../../shared/settings.js";
import { getRenamedFolderId } from "../mailbox/folder-roles.js";

/** @import { Settings } from "../../shared/settings.js" */
/** @typedef {Settings["retiredFolders"]} Successors */

/**
 * @param {object} dependencies
 * @param {import("../mailbox/index.js").Mailbox["events"]} dependencies.events
 * @param {import("../mailbox/folder-tree.js").FolderTree} dependencies.folders
 * @param {Pick<import("../sync/index.js").Sync, "requestReplay">} dependencies.sync
 */
export function trackRetiredFolders({ events, folders, sync }) {
  const queue = new TaskQueue();

  /** @param {(successors: Successors) => Successors} transform */
  function updateSetting(transform) {
    return queue.add(async () => {
      const { retiredFolders } = await loadSettings();
      const updated = transform(retiredFolders);
      if (JSON.stringify(updated) !== JSON.stringify(retiredFolders)) {
        await saveSettings({ retiredFolders: updated });
      }
    });
  }

  events.onFolderRenamed.addListener(({ from, to }) => {
    updateSetting((successors) => renameFolder(successors, from, to));
  });
  events.onFolderDeleted.addListener((folderId) => {
    updateSetting((successors) => removeFolder(successors, folderId));
  });
  addSettingsListener(({ retiredFolders }) => {
    if (retiredFolders) {
      folders.invalidate();
      // If the host is unavailable, it gets the tree and a replay when it has restarted.
      folders.getClassifiedTree().then(sync.requestReplay, () => {});
    }
  });
}

/**
 * Returns `successors` after the folder `oldId` and its subfolders have moved to `newId`.
 * @param {Successors} successors
 * @param {string} oldId
 * @param {string} newId
 * @returns {Successors}
 */
export function renameFolder(successors, oldId, newId) {
  const renameId = (/** @type {string} */ id) => getRenamedFolderId(id, oldId, newId);
  return Object.fromEntries(Object.entries(successors).map((pair) => pair.map(renameId)));
}

/**
 * Returns `successors` without the folder `deletedId` and its subfolders. The predecessor of a
 * deleted folder passes to that folder's successor, or is reinstated if there is none.
 * @param {Successors} successors
 * @param {string} deletedId
 * @returns {Successors}
 */
export function removeFolder(successors, deletedId) {
  const remaining = new Map(Object.entries(successors));
  const isDeleted = (/** @type {string} */ id) => `${id}/`.startsWith(`${deletedId}/`);
  for (const folderId of new Set(Object.entries(successors).flat().filter(isDeleted))) {
    const nextId = remaining.get(folderId);
    remaining.delete(folderId);
    for (const [predecessorId, successorId] of remaining) {
      if (successorId === folderId && nextId) {
        remaining.set(predecessorId, nextId);
      } else if (successorId === folderId) {
        remaining.delete(predecessorId);
      }
    }
  }
  return Object.fromEntries(remaining);
}
