/** Opens the popup of the toolbar button or the compose window's button, and serves its port. */

import { Emitter } from "../../shared/emitter.js";
import { querySelectedMessages } from "../mailbox/selection.js";
import { isOverdue } from "./fallback.js";
import { getActiveTab } from "./navigation.js";
import { PopupSession } from "./popup-session.js";

/**
 * @import { Move } from "../moves/move.js"
 * @import { PickerFolders } from "../suggestions/picker-folders.js"
 * @import { Notice } from "./notices.js"
 * @import { PopupChoiceEvent, PopupContent } from "./popup-session.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {messenger.tabs.Tab} Tab
 * @typedef {ReturnType<typeof createPopupController>} PopupController
 * @typedef {"folders" | "tags" | "go" | "send"} PopupMode
 *
 * @typedef {object} PopupRequest
 * @property {PopupMode} mode
 * @property {MessageHeader[] | Promise<MessageHeader[]>} [headers] By default, the tab's selection.
 * @property {number} [highlightIndex] The suggestion that is highlighted at first.
 * @property {boolean} [conversation] Whether the choice files the whole conversation.
 *
 * @typedef {object} PopupContext
 * @property {PopupMode} mode
 * @property {number} [highlightIndex]
 * @property {boolean} [conversation]
 * @property {number} messageCount
 * @property {MessageHeader} [firstHeader] In "send" mode, the message that the draft answers.
 * @property {boolean} canUndo
 * @property {string[]} suggestionKeys The key that files to each suggestion.
 *
 * @typedef {object} PopupUpdate A message to the popup.
 * @property {PopupContext} [context] Sent once, first.
 * @property {Notice | null} [notice]
 * @property {PickerFolders} [folders] Sent again whenever the suggestions change.
 * @property {Record<string, string[]>} [reasons] Sentences by folder id.
 * @property {true} [close]
 *
 * @typedef {{type: "file" | "go" | "send", target: import("../actions.js").Target, copy?: boolean,
 *   conversation?: boolean} | {type: "each"} | {type: "accept-tags"}} PopupChoice
 * @typedef {{type: "shown"} | PopupChoice} PopupReport A message from the popup. It sends one
 *   "shown" for each `folders`, after painting them.
 */

/**
 * Until the popup has the focus, a typed letter is one of Thunderbird's shortcuts. A move of the
 * popup's messages within this time is attributed to such a letter.
 */
const ACCIDENTAL_KEY_WINDOW_MS = 2_000;
const WINDOW_SIZE = { width: 420, height: 480 };

/**
 * @param {object} dependencies
 * @param {() => boolean} dependencies.canUndo
 * @param {import("./compose/index.js").Compose} dependencies.compose
 * @param {import("./notices.js").Notices} dependencies.notices
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 */
export function createPopupController({ canUndo, compose, notices, suggestions }) {
  /** @type {Emitter<PopupChoiceEvent>} */
  const onChoice = new Emitter();
  /** The popup was sent its first suggestions, or different ones. */
  const onSuggestionsChanged = new Emitter();
  /** @type {Promise<PopupContent> | undefined} For a popup that is opening but not yet connected. */
  let pendingContent;
  /** @type {PopupSession | undefined} */
  let currentSession;
  /** @type {{requestedAt: number, messageIds: Set<number>} | undefined} */
  let lastRequest;

  /**
   * @param {Tab | undefined} tab
   * @param {PopupRequest} request
   * @returns {Promise<PopupContent>}
   */
  async function loadContent(tab, request) {
    const content =
      tab?.type === "messageCompose"
        ? await createDraftContent(tab)
        : await createMessageContent(tab, request);
    const initialFolders = content.loadFolders?.();
    const areFoldersOverdue = initialFolders && isOverdue(initialFolders);
    return { ...content, initialFolders, areFoldersOverdue };
  }

  /**
   * @param {Tab} tab
   * @returns {Promise<PopupContent>}
   */
  async function createDraftContent(tab) {
    const answeredHeader = await compose.getAnsweredMessage(tab.id ?? -1);
    const draft = compose.getDraft(tab.id ?? -1);
    return {
      tab,
      request: { mode: "send" },
      headers: answeredHeader ? [answeredHeader] : [],
      loadFolders: async (options) => suggestions.getDraftPickerFolders(await draft, options),
    };
  }

  /**
   * @param {Tab | undefined} tab
   * @param {PopupRequest} request
   * @returns {Promise<PopupContent>}
   */
  async function createMessageContent(tab, { headers: requestedHeaders, ...request }) {
    const requestedAt = Date.now();
    const selectedHeaders = await (requestedHeaders ?? querySelectedMessages(tab));
    // A message that was opened from a file has no folder, and can be neither filed nor tagged.
    const headers = selectedHeaders.filter(({ folder }) => folder);
    lastRequest = { requestedAt, messageIds: new Set(headers.map(({ id }) => id)) };
    if (request.mode === "tags") {
      return { tab, request, headers };
    }
    const canFile = request.mode === "folders" && headers.length > 0;
    const getFolders = canFile ? suggestions.getPickerFolders : suggestions.getNavigationFolders;
    return {
      tab,
      request: canFile ? request : { mode: "go" },
      headers,
      loadFolders: (options) => getFolders(headers, options),
    };
  }

  notices.onChanged.addListener((notice) => currentSession?.sendUpdate({ notice }));

  return {
    onChoice,
    onSuggestionsChanged,

    /** Returns the session of the open popup, if there is one. */
    getSession: () => currentSession,

    refreshSuggestions: () => currentSession?.refreshFolders(),

    /**
     * Returns those of `moves` that Thunderbird made for a letter that was meant for the popup.
     * @param {readonly Move[]} moves
     */
    findAccidentalMoves(moves) {
      if (!lastRequest || Date.now() - lastRequest.requestedAt >= ACCIDENTAL_KEY_WINDOW_MS) {
        return [];
      }
      const { messageIds } = lastRequest;
      return moves.filter((move) => {
        const isUsersOwn = !move.filing && move.isExplicit && move.state === "confirmed";
        return isUsersOwn && messageIds.has(move.header.id);
      });
    },

    /**
     * Does nothing if the popup is open. It awaits nothing before it opens the popup, because typed
     * letters are Thunderbird's shortcuts until then.
     * @param {Tab} tab
     * @param {PopupRequest} request
     */
    async open(tab, request) {
      if (currentSession) {
        return;
      }
      const button = tab.type === "messageCompose" ? messenger.composeAction : messenger.action;
      const opened = button.openPopup({ windowId: tab.windowId }).catch(() => false);
      pendingContent = loadContent(tab, request);
      // openPopup fails if the user has removed the button from the toolbar.
      if (!(await opened)) {
        await messenger.windows.create({
          url: "/pages/popup/popup.html?window",
          type: "popup",
          allowScriptsToClose: true,
          ...WINDOW_SIZE,
        });
      }
    },

    /** @param {messenger.runtime.Port} port The port of a popup that has connected. */
    async handleConnection(port) {
      // A click on the button opens the popup without a call of `open`.
      const content =
        pendingContent ?? getActiveTab().then((tab) => loadContent(tab, { mode: "folders" }));
      pendingContent = undefined;
      const session = new PopupSession(port, content, {
        getReasons: suggestions.getReasons,
        handleChoice: (event) => onChoice.emit(event),
        handleSuggestionsChange: () => onSuggestionsChanged.emit(),
      });
      currentSession?.close();
      currentSession = session;
      port.onMessage.addListener((report) => {
        session.handleReport(/** @type {PopupReport} */ (report));
      });
      port.onDisconnect.addListener(() => {
        session.close();
        if (currentSession === session) {
          currentSession = undefined;
        }
      });

      const { request, headers } = await content;
      const { suggestionKeys } = await suggestions.getKeyLabels();
      const context = {
        ...request,
        messageCount: headers.length,
        firstHeader: headers[0],
        canUndo: canUndo(),
        suggestionKeys,
      };
      session.sendUpdate({ context, notice: notices.getCurrent() });
      await session.sendInitialFolders();
    },
  };
}
