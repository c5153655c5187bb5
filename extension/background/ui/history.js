/** Serves the history page and the popup: entries with their labels, and actions on their moves. */

/**
 * @import { Actions, Target } from "../actions.js"
 * @import { HistoryEntry, ListHistoryRequest, RecordedMove } from "../host/protocol.js"
 */
import { getPluralText, getText, joinSentences } from "../../shared/i18n.js";
import { getExpectedFolderId } from "../moves/history/locator.js";
import { showMessage } from "./navigation.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {{author: string, subject: string}} MessageText
 * @typedef {MessageText & {folderLabel: string, isInOtherFolder: boolean}} MessageLocation
 *   `isInOtherFolder` means that it is not where its move, or the undo of that, has put it.
 *
 * @typedef {RecordedMove & {fromLabel: string, toLabel: string, text?: MessageText}} MoveView
 *   It has a `text` if its message has been filed or found in this session.
 * @typedef {{label: string, count: number}} TargetView
 * @typedef {Omit<HistoryEntry, "moves" | "targets">
 *   & {moves: MoveView[], targets: TargetView[], ruleLabel?: string}} EntryView
 * @typedef {{entries: EntryView[], next: number | null}} EntryPage
 *
 * @typedef {ReturnType<typeof createHistoryUi>} HistoryUi
 * @typedef {{firstHistoryPage?: Promise<EntryPage | undefined>}} HistoryPreload A property of the
 *   background page's window, which the history page reads and deletes.
 */

const FIRST_SCREEN_ENTRY_COUNT = 12;

/**
 * @param {object} dependencies
 * @param {Actions} dependencies.actions
 * @param {import("../host/index.js").HostFeature} dependencies.host
 * @param {import("../moves/index.js").Moves} dependencies.moves
 * @param {import("./rules.js").RulesUi} dependencies.rulesUi
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 */
export function createHistoryUi({ actions, host, moves, rulesUi, suggestions }) {
  const { client } = host;
  const { history } = moves;

  /** Returns functions that add the folders' current labels to the host's records. */
  async function createLabeler() {
    const labels = await suggestions.getFolderLabels();
    const missingLabel = getText("historyNoFolder");
    const getLabel = (/** @type {string} */ id) => labels.get(id)?.label ?? missingLabel;
    return {
      getLabel,

      /**
       * @param {RecordedMove} move
       * @returns {MoveView}
       */
      labelMove(move) {
        const header = history.getLastHeader(move);
        const text = header && { author: header.author, subject: header.subject };
        return { ...move, fromLabel: getLabel(move.from), toLabel: getLabel(move.to), text };
      },

      /** @param {HistoryEntry["targets"]} targets */
      labelTargets: (targets) => targets.map(({ id, count }) => ({ label: getLabel(id), count })),
    };
  }

  /** @param {RecordedMove} move */
  async function findHistoryMessage(move) {
    const [header] = await history.locateMessages([move], { searchAllFolders: true });
    return header;
  }

  const rpcMethods = {
    findHistoryMessage,
    markFilingsSeen: client.markFilingsSeen,

    /**
     * @param {ListHistoryRequest} request
     * @returns {Promise<EntryPage>}
     */
    async listHistoryEntries(request) {
      const [{ filings, next }, { labelMove, labelTargets }] = await Promise.all([
        client.listHistory(request),
        createLabeler(),
      ]);
      const hasRules = filings.some(({ ruleId }) => ruleId);
      const ruleLabels = hasRules ? await rulesUi.rpcMethods.getRuleLabels() : {};
      const entries = filings.map((entry) => ({
        ...entry,
        moves: entry.moves.map(labelMove),
        targets: labelTargets(entry.targets),
        ruleLabel: entry.ruleId ? ruleLabels[entry.ruleId] : undefined,
      }));
      return { entries, next };
    },

    /** @param {string} name */
    async listHistoryMoves(name) {
      const { labelMove } = await createLabeler();
      return (await client.getHistoryMoves(name)).map(labelMove);
    },

    /** Returns what rules have filed since the user last looked. */
    async getUnseenFilings() {
      const unseen = await client.getUnseenFilings();
      const { labelTargets } = await createLabeler();
      return { ...unseen, targets: labelTargets(unseen.targets) };
    },

    /**
     * @param {RecordedMove[]} storedMoves
     * @param {{searchAllFolders: boolean}} options
     * @returns {Promise<(MessageLocation | null)[]>} Null for a message that was not found.
     */
    async locateHistoryMessages(storedMoves, options) {
      const headers = await history.locateMessages(storedMoves, options);
      const { getLabel } = await createLabeler();
      return headers.map((header, index) => {
        if (!header) {
          return null;
        }
        const { author, subject, folder: { id: folderId = "" } = {} } = header;
        const isInOtherFolder = folderId !== getExpectedFolderId(storedMoves[index]);
        return { author, subject, folderLabel: getLabel(folderId), isInOtherFolder };
      });
    },

    /**
     * Resolves with a notice when the undo has ended.
     * @param {Pick<HistoryEntry, "name" | "ruleId">} entry
     * @param {number[]} [positions] Of the moves to revert. By default, all.
     */
    async undoHistoryMoves(entry, positions) {
      const { undo, missingCount, hasUnloadedTarget } = await history.undoMoves(entry, positions);
      const notice = undo && (await actions.waitForResult(undo)).notice;
      const texts = notice ? [notice.text] : [];
      if (missingCount > 0) {
        texts.push(getPluralText("historyMovedOn", missingCount));
      }
      if (hasUnloadedTarget) {
        texts.push(getText("failure_not_listed"));
      }
      return {
        text: joinSentences(texts) || getText("nothingToUndo"),
        isProblem: Boolean(notice?.isProblem) || hasUnloadedTarget || missingCount > 0,
      };
    },

    /**
     * Files the message of `move` from where it is now. Resolves with a notice when that has ended.
     * @param {RecordedMove} move
     * @param {Target} target
     */
    async refileHistoryMessage(move, target) {
      const header = await findHistoryMessage(move);
      if (!header) {
        return { text: getText("historyGone"), isProblem: true };
      }
      const folderId = await actions.findOrCreateFolder(target);
      if (typeof folderId !== "string") {
        return folderId;
      }
      const options = { suggestedFolderIds: [] };
      return (await actions.fileMessages([header], { id: folderId }, options)).notice;
    },

    /**
     * @param {RecordedMove} move
     * @returns {Promise<boolean>} Whether its message was found.
     */
    async showHistoryMessage(move) {
      const header = await findHistoryMessage(move);
      if (header) {
        await showMessage(header);
      }
      return header !== undefined;
    },
  };

  return {
    rpcMethods,

    /**
     * Opens the history page, and loads its first screen meanwhile. The page takes that directly
     * from this window, because a message would wait for Thunderbird's busy main thread.
     * @param {{origin?: "rule"}} [options]
     */
    open({ origin } = {}) {
      const request = { origin, limit: FIRST_SCREEN_ENTRY_COUNT };
      /** @type {HistoryPreload} The page repeats the request, and reports a failure. */
      const preload = {
        firstHistoryPage: rpcMethods.listHistoryEntries(request).catch(() => undefined),
      };
      Object.assign(globalThis, preload);
      const query = origin ? `?origin=${origin}` : "";
      return messenger.tabs.create({ url: `/pages/history/history.html${query}` });
    },
  };
}
