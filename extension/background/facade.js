/**
 * The only entry point for tests, benchmarks and the add-on's console, where it is the global
 * `swiftfile`. It holds what cannot be done or observed through the user interface.
 */

/**
 * @param {object} features
 * @param {import("./feedback/index.js").Feedback} features.feedback
 * @param {import("./host/index.js").HostFeature} features.host
 * @param {import("./mailbox/index.js").Mailbox} features.mailbox
 * @param {import("./moves/index.js").Moves} features.moves
 * @param {import("./rules/index.js").Rules} features.rules
 * @param {import("./suggestions/index.js").Suggestions} features.suggestions
 * @param {import("./sync/index.js").Sync} features.sync
 * @param {import("./ui/index.js").Ui} features.ui
 */
export function createFacade({ feedback, host, mailbox, moves, rules, suggestions, sync, ui }) {
  /** @type {Map<number, import("./moves/move.js").Filing>} */
  const startedFilings = new Map();

  return {
    // The host

    /** Returns `{code, rebuilt}`. `code` is "starting", "ready" or an error code. */
    getHostState: () => host.connection.state,
    /** Starts the host now, unless it is running. */
    reconnectHost: host.connection.connect,
    /** Sends a request of docs/protocol.md, given its type and fields, and returns the reply. */
    sendHostRequest: host.connection.request,
    /** Queues the fields of a `reading.event` request in the outbox. */
    reportReadingEvent: host.client.reportReadingEvent,

    // Sync

    /** Returns the progress of the scan. */
    getSyncStatus: sync.getStatus,
    /** Returns the number of message bodies that sync has read since the add-on started. */
    getBodyReadCount: sync.getReadCount,
    /** Discards what was learned from the mailbox, and scans it again. */
    relearn: sync.relearn,
    /** Resolves when the host has received every change so far, and the scan has no work. */
    waitUntilSynced: sync.waitUntilIdle,
    /** Lists the folders with the given ids, by default all, whatever their counts. */
    reconcileFolders: sync.reconcileFolders,
    /** Does what "Download now" does, and returns the number of folders that still wait. */
    fetchWaitingFolders: sync.fetchWaitingFolders,
    /** Returns whether the folder with the given id has message bodies left to download. */
    hasPendingBodies: sync.hasPendingBodies,

    // Moves

    /** Files headers to a target, as a button does. Resolves when every move has ended. */
    fileMessages: ui.actions.fileMessages,
    /** Undoes the filing with the given id, by default the last one, and returns its notice. */
    undoFiling: ui.actions.undoFiling,
    /** Starts to file steps of the form `{messageId, folderId}`, and returns the filing's id. */
    async startFiling(/** @type {{messageId: number, folderId: string}[]} */ steps, options = {}) {
      const getStep = async (/** @type {(typeof steps)[0]} */ { messageId, folderId }) => {
        return { header: await messenger.messages.get(messageId), folderId };
      };
      const getPlan = async () => ({ steps: await Promise.all(steps.map(getStep)) });
      const filing = await moves.file(getPlan, options);
      startedFilings.set(filing.id, filing);
      return filing.id;
    },
    /** Starts to undo the filing with the given id, and returns the undo's id, or null. */
    startUndo(/** @type {number | undefined} */ filingId) {
      const undo = moves.undo(filingId);
      if (undo) {
        startedFilings.set(undo.id, undo);
      }
      return undo?.id ?? null;
    },
    /** Waits for an id of `startFiling` or `startUndo`, and returns its notice text and states. */
    async waitForFiling(/** @type {number} */ id) {
      const filing = startedFilings.get(id);
      if (!filing) {
        throw new Error(`No filing with id ${id} was started through the facade`);
      }
      await moves.waitUntilSettled(filing);
      const { text } = await ui.notices.describeFiling(filing);
      const states = filing.moves.map(({ state }) => state);
      return { id, text, states, failures: filing.moves.map(({ failure }) => failure ?? null) };
    },
    /** Returns the id of a target, which is created if it has `parentId` and `name`. */
    findOrCreateFolder: ui.actions.findOrCreateFolder,
    /** Returns the entries of the history, newest first. */
    listHistory: async () => (await host.client.listHistory()).filings,
    /** Opens the history page. */
    openHistory: ui.actions.openHistory,
    /** Returns whether any move is queued or in progress. */
    hasPendingMoves: () => moves.getBusyFolderIds().size > 0,
    /** Returns the notice that is on screen, or null. */
    getNotice: ui.notices.getCurrent,
    /** Removes that notice. */
    dismissNotice: ui.actions.dismissNotice,

    // Rules

    /** Returns the rules, oldest first. */
    listRules: rules.listRules,
    /** Switches on the given rule, optionally in place of a rule id, and returns its id. */
    saveRule: rules.saveRule,
    /** Removes the rule with the given id. */
    removeRule: rules.removeRule,
    /** Returns whether the rules have nothing to do, short of a due date or an action of the user. */
    areRulesIdle: rules.isIdle,

    // Compose windows and triage

    /** Sends the draft in the tab with the given id to a target, as the compose popup does. */
    sendAndFile: ui.compose.sendAndFile,
    /** Returns the draft in the tab with the given id, as the host receives it. */
    getDraft: ui.compose.getDraft,
    /** Opens triage, given a tab or `{headers}` as its second argument. */
    openTriage: ui.triage.open,

    // Suggestions and feedback

    /** Returns the tracked headers of the tab with the given id, and the state of their bar. */
    getSelection(/** @type {number} */ tabId) {
      const selected = mailbox.selection.getSelection(tabId);
      return { headers: selected?.headers ?? [], bar: suggestions.barStates.getState(selected) };
    },
    /** Returns the ids of the open popup's folders on which the filing keys act. */
    getPopupFolderIds: () => ui.popup.getSession()?.getPaintedFolderIds() ?? [],
    /** Returns the host's reply with the suggestions for the given headers as a whole. */
    suggestForSelection: suggestions.suggestForSelection,
    /** Returns the folders that the popup would list for the given headers. */
    getPickerFolders: suggestions.getPickerFolders,
    /** Ranks folders for each of the given headers; the options are `{readBodies}`. */
    predictEach: suggestions.predictEach,
    /** Returns whether the message with the given id has been read for a suggestion. */
    hasCachedMail: suggestions.hasCachedMail,
    /** Returns the folders and tags that the bar has displayed for the given header. */
    getImpression: feedback.getImpression,
    /** Resolves when every change of tags, flags or folders so far has been processed. */
    waitForFeedback: feedback.waitUntilIdle,
    /** Removes the automatic tags that are unconfirmed, as the settings page does. */
    removeUnconfirmedTags: feedback.autoTagger.removeUnconfirmedTags,
    /** Returns the hit rate and the feedback counts that the settings page shows. */
    getStatistics: feedback.statistics.getSummary,
  };
}
