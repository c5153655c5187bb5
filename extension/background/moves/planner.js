/** Converts the steps of a filing into requests for the tracker. */

/** @import { Folder } from "../mailbox/folder-roles.js" */
/** @import { FilingDetails } from "./move.js" */
/** @import { MoveRequest } from "./tracker.js" */
import { findSpecialFolder, isGmailView } from "../mailbox/folder-roles.js";
import { findTrash } from "../mailbox/outcome-folders.js";
import { keepsFiledMessage, selectMoveMethod } from "./server-profiles.js";

/**
 * @typedef {object} FilingStep One message and its target.
 * @property {messenger.messages.MessageHeader} header
 * @property {string} folderId Or "trash" or "archive", for the message's own such folder.
 * @property {string[]} [suggestedFolderIds] The suggestions that were on screen, best first.
 * @property {boolean} [isReturn] Whether the step completes an interrupted undo.
 *
 * @typedef {{steps: FilingStep[]} & FilingDetails} FilingPlan
 */

/**
 * @param {Map<string, Folder>} tree
 * @param {FilingStep[]} steps
 * @param {boolean} isCopy
 * @returns {MoveRequest[]}
 */
export function createMoveRequests(tree, steps, isCopy) {
  /** @type {Map<string, string>} By source and `folderId`, as each lookup scans the tree. */
  const targetIdCache = new Map();
  return steps.map(({ header, folderId, suggestedFolderIds, isReturn = false }) => {
    const { id: sourceId = "", accountId = "" } = header.folder ?? {};
    const source = tree.get(sourceId);
    const cacheKey = `${sourceId}\n${folderId}`;
    const targetId = targetIdCache.get(cacheKey) ?? resolveTargetId(tree, source, folderId);
    targetIdCache.set(cacheKey, targetId);
    const target = tree.get(targetId);
    return {
      header,
      from: { id: sourceId, accountId, isRemote: source?.remote },
      to: { id: targetId, accountId: target?.accountId ?? accountId, isRemote: target?.remote },
      isCopy: isCopy || (source !== undefined && keepsFiledMessage(tree, source, target)),
      isNative: Boolean(source && target && selectMoveMethod(tree, source, target) === "native"),
      isExplicit: !isReturn,
      isReturn,
      suggestedFolderIds,
    };
  });
}

/**
 * Replaces "trash" with a folder id. "archive" is mostly resolved later, by the archiver.
 * @param {Map<string, Folder>} tree
 * @param {Folder | undefined} source
 * @param {string} folderId
 */
function resolveTargetId(tree, source, folderId) {
  if (folderId === "trash") {
    return findTrash(tree, source?.accountId)?.id ?? folderId;
  }
  if (folderId === "archive" && source && isGmailView(source)) {
    // Thunderbird's own Archive would move the message out of the view, which removes its star.
    return findSpecialFolder(tree, source.accountId, "all-mail")?.id ?? folderId;
  }
  return folderId;
}
