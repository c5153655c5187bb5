/** The action that accepts the suggested tags of several messages, with its notices and its undo. */

import { formatList, getPluralText, getText, joinSentences } from "../../shared/i18n.js";
import { findConversationToFile } from "../mailbox/conversation.js";

/**
 * @import { AcceptanceResult, BulkTagger } from "../feedback/bulk-tags.js"
 * @import { Notice, Notices } from "./notices.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createTagAcceptance>} TagAcceptance
 *
 * @typedef {object} Acceptance One use of the action.
 * @property {number} id
 * @property {number} precedingFilingId The filing that undo reverts after this acceptance.
 * @property {AbortController} controller Is aborted by the undo.
 * @property {Promise<AcceptanceResult>} result
 */

const MAX_UNDO_DEPTH = 50;
/** An acceptance that ends within this time is never shown as being in progress. */
const PROGRESS_DELAY_MS = 200;

/**
 * @param {object} dependencies
 * @param {BulkTagger} dependencies.bulkTagger
 * @param {import("../mailbox/folder-tree.js").FolderTree} dependencies.folders
 * @param {() => {text: string}} dependencies.getFailureStatus
 * @param {import("../moves/index.js").Moves} dependencies.moves
 * @param {Notices} dependencies.notices
 */
export function createTagAcceptance({ bulkTagger, folders, getFailureStatus, moves, notices }) {
  /** @type {Acceptance[]} Those that can be undone, oldest first. */
  let acceptances = [];
  let lastId = 0;

  /** Returns the latest acceptance, unless a later filing is to be undone first. */
  function getNextToUndo() {
    const latest = acceptances.at(-1);
    return latest && latest.precedingFilingId >= moves.getLastUndoableFilingId()
      ? latest
      : undefined;
  }

  /**
   * @param {number} id Of the acceptance that the notice is about.
   * @param {string} text
   * @param {{isProblem?: boolean, isPending?: boolean}} fields
   */
  function showNotice(id, text, fields) {
    const canUndo = getNextToUndo()?.id === id;
    const notice = notices.show(text, { ...fields, canUndo });
    if (canUndo) {
      // Thunderbird's own undo does not include tags, and would revert an earlier move.
      moves.undoShortcut.reserve(notice.expiresAt - Date.now());
    }
    return notice;
  }

  /**
   * @param {number} id
   * @param {MessageHeader[] | Promise<MessageHeader[]>} messages
   * @param {AbortSignal} signal
   */
  async function acceptWithProgress(id, messages, signal) {
    let progressText = getText("tagsInProgress");
    let isProgressDue = false;
    function showProgress() {
      // The notice of a later filing is not replaced.
      if (isProgressDue && getNextToUndo()?.id === id) {
        showNotice(id, progressText, { isPending: true });
      }
    }
    const timer = setTimeout(() => {
      isProgressDue = true;
      showProgress();
    }, PROGRESS_DELAY_MS);

    try {
      const headers = await messages;
      return await bulkTagger.acceptTags(headers, {
        signal,
        reportProgress(doneCount) {
          progressText = getText("tagsProgress", doneCount, headers.length);
          showProgress();
        },
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** @param {MessageHeader} header */
  async function listConversation(header) {
    const conversation = await findConversationToFile(header, await folders.getTree());
    return conversation.headers;
  }

  /** @param {AcceptanceResult} result */
  async function describeResult({ accepted, failedCount, hasHostFailed }) {
    const sentences = [];
    if (accepted.length > 0) {
      const keys = new Set(accepted.flatMap((item) => [...item.addedKeys, ...item.confirmedKeys]));
      const allTags = await messenger.messages.tags.list();
      const names = allTags.filter(({ key }) => keys.has(key)).map(({ tag }) => tag);
      sentences.push(getPluralText("tagsAccepted", accepted.length, formatList(names)));
    }
    if (failedCount > 0) {
      sentences.push(getPluralText("tagsNotChanged", failedCount));
    }
    if (hasHostFailed) {
      sentences.push(getFailureStatus().text);
    }
    return joinSentences(sentences) || getText("tagsNoneSuggested");
  }

  /** @param {Acceptance} acceptance */
  function removeAcceptance(acceptance) {
    acceptances = acceptances.filter((other) => other !== acceptance);
  }

  return {
    /** Returns the id of the acceptance that the undo key reverts, unless that reverts a filing. */
    getNextIdToUndo: () => getNextToUndo()?.id,

    /**
     * @param {MessageHeader[]} headers
     * @param {{conversation?: boolean}} [options] Whether to expand one message to its conversation.
     * @returns {Promise<{id: number | undefined, notice: Notice}>} `id` is undefined if there is
     *   nothing to undo.
     */
    async acceptSuggestedTags(headers, { conversation } = {}) {
      // A message that was opened from a file has no folder, and cannot be tagged.
      const taggable = headers.filter(({ folder }) => folder);
      const messages =
        conversation && taggable.length === 1 ? listConversation(taggable[0]) : taggable;
      const id = ++lastId;
      const controller = new AbortController();
      const acceptance = {
        id,
        controller,
        precedingFilingId: moves.getLastUndoableFilingId(),
        result: acceptWithProgress(id, messages, controller.signal),
      };
      acceptances = [...acceptances, acceptance].slice(-MAX_UNDO_DEPTH);

      const result = await acceptance.result.catch((error) => {
        removeAcceptance(acceptance);
        notices.show(getText("tagFailed"), { isProblem: true });
        throw error;
      });
      if (controller.signal.aborted) {
        return { id: undefined, notice: notices.show(getText("tagsStopped")) };
      }
      const hasChanged = result.accepted.length > 0;
      if (!hasChanged) {
        removeAcceptance(acceptance);
      }
      const isProblem = result.failedCount > 0 || result.hasHostFailed;
      const notice = showNotice(id, await describeResult(result), { isProblem });
      return { id: hasChanged ? id : undefined, notice };
    },

    /**
     * Also stops an acceptance that is in progress.
     * @param {number} id
     */
    async undoTagAcceptance(id) {
      const acceptance = acceptances.find((candidate) => candidate.id === id);
      if (!acceptance) {
        return notices.show(getText("nothingToUndo"));
      }
      removeAcceptance(acceptance);
      acceptance.controller.abort();
      const { accepted } = await acceptance.result;
      const revertedCount = await bulkTagger.revertTags(accepted);
      const failedCount = accepted.length - revertedCount;
      const sentences = [];
      if (revertedCount > 0) {
        sentences.push(getPluralText("tagsReverted", revertedCount));
      }
      if (failedCount > 0) {
        sentences.push(getPluralText("tagsNotChanged", failedCount));
      }
      const text = joinSentences(sentences) || getText("tagsStopped");
      return notices.show(text, { isProblem: failedCount > 0 });
    },
  };
}
