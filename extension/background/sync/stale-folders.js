/** Makes the host forget folders that are gone, excluded or inside the Trash. */

import { sleep } from "../../shared/async.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { FolderStates } from "./folder-state.js"
 * @import { IncrementalSync } from "./incremental.js"
 */

/** A folder can disappear from the tree before Thunderbird reports that it was moved. */
const RENAME_EVENT_DELAY_MS = 500;

/**
 * Does nothing if the tree changes meanwhile, since a missing folder may only have a new name. The
 * caller runs it again after each change of the tree.
 * @param {object} dependencies
 * @param {FolderTree} dependencies.folders
 * @param {HostClient} dependencies.host
 * @param {IncrementalSync} dependencies.incremental
 * @param {FolderStates} dependencies.states
 * @returns {Promise<boolean>} Whether any folder was forgotten.
 */
export async function dropStaleFolders({ folders, host, incremental, states }) {
  const tree = await folders.getClassifiedTree();
  await sleep(RENAME_EVENT_DELAY_MS);
  await incremental.waitUntilApplied();
  const learnedCounts = await host.getFolderCounts();
  const undiscoveredPrefixes = findUndiscoveredAccounts(tree).map((accountId) => `${accountId}:/`);

  /** @param {string} folderId */
  function isStale(folderId) {
    const folder = tree.get(folderId);
    if (folder) {
      return !folder.isSynced;
    }
    const mayExist = undiscoveredPrefixes.some((prefix) => folderId.startsWith(prefix));
    return !mayExist || states.get(folderId).wasDeleted;
  }

  const staleIds = [...learnedCounts.keys()].filter(isStale);
  if (staleIds.length === 0 || tree !== (await folders.getClassifiedTree())) {
    return false;
  }
  await host.dropFolders({ folders: staleIds });
  return true;
}

/**
 * Returns the ids of the remote accounts that show only special folders. An account whose local
 * cache was deleted does so until it has logged in.
 * @param {Map<string, Folder>} tree
 */
function findUndiscoveredAccounts(tree) {
  const accountIds = [];
  for (const [accountId, folders] of Map.groupBy(tree.values(), (folder) => folder.accountId)) {
    if (folders.every(({ remote, specialUse }) => remote && specialUse.length > 0)) {
      accountIds.push(accountId);
    }
  }
  return accountIds;
}
