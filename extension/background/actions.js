/** The table of what the user can do, shared by the bar, the keys, the menu, the popup and the pages. */

/** @import { Feedback } from "./feedback/index.js" */
/** @import { HostFeature } from "./host/index.js" */
/** @import { FolderTree } from "./mailbox/folder-tree.js" */
/** @import { Moves } from "./moves/index.js" */
/** @import { Filing, Move } from "./moves/move.js" */
/** @import { FilingPlan, FilingStep } from "./moves/planner.js" */
/** @import { Sync } from "./sync/index.js" */
/** @import { Notices } from "./ui/notices.js" */
/** @import { TagAcceptance } from "./ui/tag-acceptance.js" */
import { getText } from "../shared/i18n.js";
import { saveSettings } from "../shared/settings.js";
import { findConversationToFile } from "./mailbox/conversation.js";
import { createFolder } from "./mailbox/create-folder.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createActions>} Actions
 *
 * @typedef {{id: string} | {parentId: string, name: string}} Target A folder, or one to create. An
 *   id can also be "trash" or "archive", for each message's own such folder.
 *
 * @typedef {object} FilingOptions
 * @property {boolean} [copy]
 * @property {boolean} [conversation] Whether a single message takes its conversation along.
 * @property {string[]} [suggestedFolderIds] The suggestions that were on screen, best first.
 */

/**
 * @param {object} dependencies
 * @param {Feedback} dependencies.feedback
 * @param {FolderTree} dependencies.folders
 * @param {HostFeature} dependencies.host
 * @param {Moves} dependencies.moves
 * @param {Notices} dependencies.notices
 * @param {Sync} dependencies.sync
 * @param {TagAcceptance} dependencies.tagAcceptance
 * @param {(options?: {origin?: "rule"}) => Promise<messenger.tabs.Tab>} dependencies.openHistory
 * @param {(tab?: messenger.tabs.Tab, options?: {headers?: MessageHeader[]}) => Promise<unknown>}
 *   dependencies.openTriage
 */
export function createActions({
  feedback,
  folders,
  host,
  moves,
  notices,
  sync,
  tagAcceptance,
  openHistory,
  openTriage,
}) {
  /**
   * Returns the id of `target`, or the notice that says why it could not be created.
   * @param {Target} target
   */
  async function findOrCreateFolder(target) {
    if ("id" in target) {
      return target.id;
    }
    const result = await createFolder(target.parentId, target.name);
    folders.invalidate();
    return "id" in result ? result.id : notices.showFailure(result.failure);
  }

  /**
   * Waits until every move of `filing` has ended.
   * @param {Filing} filing
   */
  async function waitForResult(filing) {
    await moves.waitUntilSettled(filing);
    const unmoved = filing.moves.filter(({ state }) => state !== "confirmed");
    const notice = await notices.describeFiling(filing);
    return { id: filing.id, notice, unmovedIds: unmoved.map(({ header }) => header.id) };
  }

  /**
   * @param {MessageHeader[]} headers
   * @param {Target} target
   * @param {FilingOptions} options
   * @returns {Promise<FilingPlan>}
   */
  async function planFiling(headers, target, { conversation, suggestedFolderIds }) {
    const folderId = await findOrCreateFolder(target);
    if (typeof folderId !== "string") {
      return { steps: [] };
    }
    if (!conversation || headers.length !== 1) {
      return { steps: headers.map((header) => ({ header, folderId, suggestedFolderIds })) };
    }
    const members = await findConversationToFile(headers[0], await folders.getTree());
    const steps = members.headers.map((header) => {
      const wasOnScreen = header.id === headers[0].id;
      return { header, folderId, suggestedFolderIds: wasOnScreen ? suggestedFolderIds : [] };
    });
    return {
      steps,
      isConversation: true,
      omittedCount: members.uncheckedCount,
      omittedReplies: members.replies,
    };
  }

  /**
   * @param {MessageHeader[]} headers
   * @param {Target} target
   * @param {FilingOptions} [options]
   */
  async function fileMessages(headers, target, options = {}) {
    const getPlan = () => planFiling(headers, target, options);
    return waitForResult(await moves.file(getPlan, { copy: options.copy }));
  }

  /**
   * Resolves with the last notice of the undo.
   * @param {number} [filingId] By default, the latest filing.
   */
  async function undoFiling(filingId) {
    const undo = moves.undo(filingId);
    if (!undo?.moves.length) {
      return notices.show(getText(undo ? "stopped" : "nothingToUndo"));
    }
    return (await waitForResult(undo)).notice;
  }

  return {
    findOrCreateFolder,
    fileMessages,
    undoFiling,
    waitForResult,

    /**
     * Files each message to its own target, as one filing.
     * @param {FilingStep[]} steps
     */
    async fileEach(steps) {
      return waitForResult(await moves.file(() => ({ steps })));
    },

    /**
     * Makes the replies follow their conversation, now and in future.
     * @param {Filing} filing
     */
    async fileOmittedReplies(filing) {
      await saveSettings({ withReplies: true });
      if (filing.omittedReplies && filing.moves.length > 0) {
        const options = { copy: filing.isCopy, suggestedFolderIds: [] };
        await fileMessages(filing.omittedReplies, { id: filing.moves[0].to.id }, options);
      }
    },

    /**
     * Offers to undo the moves that Thunderbird made for a letter that was meant for the popup.
     * @param {Move[]} strayMoves
     */
    async registerAccidentalMoves(strayMoves) {
      if (strayMoves.length > 0) {
        await moves.registerExternalMoves(strayMoves);
        const { subject } = strayMoves[0].header;
        notices.show(getText("strayLetter"), { isProblem: true, canUndo: true, subject });
      }
    },

    /**
     * @param {MessageHeader} header
     * @param {string} tagKey
     * @param {boolean} isPresent
     * @returns {Promise<boolean>} Whether the message has been changed.
     */
    async setTag(header, tagKey, isPresent) {
      const hasSucceeded = await feedback.chips.setTag(header, tagKey, isPresent);
      if (!hasSucceeded) {
        notices.show(getText("tagFailed"), { isProblem: true });
      }
      return hasSucceeded;
    },

    acceptSuggestedTags: tagAcceptance.acceptSuggestedTags,
    undoTagAcceptance: tagAcceptance.undoTagAcceptance,

    /** Undoes the latest filing or acceptance of tags, and resolves with the last notice. */
    undoLastAction() {
      const acceptanceId = tagAcceptance.getNextIdToUndo();
      return acceptanceId ? tagAcceptance.undoTagAcceptance(acceptanceId) : undoFiling();
    },

    openTriage,
    openHistory,
    openSettings: () => messenger.runtime.openOptionsPage(),
    acceptOffer: notices.acceptOffer,
    dismissNotice: notices.dismiss,
    reconnectHost: host.connection.connect,
    relearn: sync.relearn,
    fetchWaitingFolders: sync.fetchWaitingFolders,
    removeUnconfirmedTags: feedback.autoTagger.removeUnconfirmedTags,
  };
}
