/** "Send and file": sends a draft, and keeps its copy in a chosen folder instead of Sent. */

import { getText } from "../../../shared/i18n.js";
import { loadSettings } from "../../../shared/settings.js";
import { getRenamedFolderId } from "../../mailbox/folder-roles.js";
import { SendAttempt } from "./send-attempt.js";
import { createSentCopyTracker } from "./sent-copies.js";

/** @import { Target } from "../../actions.js" */
/** @import { SentCopyDependencies } from "./sent-copies.js" */

/** The number of folder renames that are remembered. */
const MAX_RENAMES = 50;

/**
 * @typedef {(target: Target) => Promise<unknown>} FindOrCreateFolder Returns the folder's id, or
 *   shows a notice and returns something else.
 * @typedef {SentCopyDependencies & {findOrCreateFolder: FindOrCreateFolder}} SendAndFileDependencies
 */

/**
 * @param {SendAndFileDependencies} dependencies
 * @param {(tabId: number) => Promise<messenger.messages.MessageHeader | undefined>} getAnsweredMessage
 * @returns {(tabId: number, target: Target) => Promise<void>} Takes the id of a compose tab.
 */
export function createSendAndFile(dependencies, getAnsweredMessage) {
  const { events, fileMessage, findOrCreateFolder, getFolderTree, showProblem } = dependencies;
  const sentCopies = createSentCopyTracker(dependencies);
  /** @type {Map<number, SendAttempt>} The latest attempt in each compose tab. */
  const attempts = new Map();
  /** @type {{from: string, to: string}[]} Oldest first. */
  let renames = [];

  events.onFolderRenamed.addListener((rename) => {
    renames = [...renames, rename].slice(-MAX_RENAMES);
  });
  messenger.tabs.onRemoved.addListener((tabId) => {
    attempts.get(tabId)?.removeListener();
    attempts.delete(tabId);
  });

  /**
   * Returns the present id of a folder that may have been renamed or moved since it was listed.
   * @param {string} folderId
   * @returns {Promise<string | undefined>} Undefined if the folder has been deleted.
   */
  async function resolveFolderId(folderId) {
    const tree = await getFolderTree();
    if (tree.has(folderId)) {
      return folderId;
    }
    let renamedFolderId = folderId;
    for (const { from, to } of renames) {
      renamedFolderId = getRenamedFolderId(renamedFolderId, from, to);
    }
    const folder = tree.get(renamedFolderId);
    // Deleting a folder moves it to the Trash.
    return folder?.role === "trash" ? undefined : folder?.id;
  }

  /**
   * @param {number} tabId
   * @param {string} fccFolderId
   */
  async function sendDraft(tabId, fccFolderId) {
    const previousAttempt = attempts.get(tabId);
    const attempt = new SendAttempt(tabId);
    attempts.set(tabId, attempt);
    await previousAttempt?.abort();
    return attempt.send(fccFolderId);
  }

  return async function sendAndFile(tabId, target) {
    const chosenFolderId = await findOrCreateFolder(target);
    if (typeof chosenFolderId !== "string") {
      return;
    }
    const answeredHeader = await getAnsweredMessage(tabId);
    const fccFolderId = await resolveFolderId(chosenFolderId);
    if (!fccFolderId) {
      showProblem(getText("sendTargetMissing"));
      return;
    }

    const result = await sendDraft(tabId, fccFolderId);
    if ("failure" in result) {
      // Thunderbird itself reports every other reason for not sending.
      if (result.failure === "intercepted") {
        showProblem(getText("sendIntercepted"));
      } else if (result.failure === "target-missing") {
        showProblem(getText("sendTargetMissing"));
      }
      return;
    }

    // The folder can also be renamed while Thunderbird shows a dialog.
    const targetFolderId = await resolveFolderId(fccFolderId);
    await sentCopies.trackCopy(result, {
      fccFolderId,
      targetFolderId: targetFolderId ?? fccFolderId,
    });
    if (answeredHeader && targetFolderId && (await loadSettings()).fileAnswered) {
      await fileMessage(answeredHeader, targetFolderId);
    }
  };
}
