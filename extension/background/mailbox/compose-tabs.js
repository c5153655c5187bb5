/** Tracks the open compose tabs, and interprets the result of sending from one. */

import { Emitter } from "../../shared/emitter.js";
import { findAnsweredMessage } from "./answered-message.js";

/** @import { AnsweredMessage } from "./answered-message.js" */
/** @import { Folder } from "./folder-roles.js" */

/**
 * @typedef {ReturnType<typeof createComposeTabs>} ComposeTabs
 *
 * @typedef {object} SendResult From `compose.sendMessage` or `compose.onAfterSend`.
 * @property {string} mode
 * @property {string} [headerMessageId]
 * @property {messenger.messages.MessageHeader[]} [messages]
 *
 * @typedef {object} SentMessage
 * @property {string} headerMessageId
 * @property {messenger.messages.MessageHeader} [queuedHeader] Set if it waits in the Outbox.
 */

/** Thunderbird removes a compose tab before it reports that the tab's message was sent. */
const CLOSED_TAB_RETENTION_MS = 60_000;

/**
 * Adds its listeners. It must be called before the background page's first `await`.
 * @param {() => Promise<Map<string, Folder>>} getFolderTree
 */
export function createComposeTabs(getFolderTree) {
  /** @type {Emitter<number>} A compose tab with this id was opened. */
  const onOpened = new Emitter();
  /**
   * By tab id. The lookup starts when the tab opens, because the answered message may have been
   * moved by the time the answer is sent.
   * @type {Map<number, Promise<AnsweredMessage | undefined>>}
   */
  const answeredMessages = new Map();

  messenger.tabs.onCreated.addListener(({ id: tabId, type }) => {
    if (tabId !== undefined && type === "messageCompose") {
      const lookup = getFolderTree().then((tree) => findAnsweredMessage(tabId, tree));
      answeredMessages.set(tabId, lookup);
      onOpened.emit(tabId);
    }
  });
  messenger.tabs.onRemoved.addListener((tabId) => {
    if (answeredMessages.has(tabId)) {
      setTimeout(() => answeredMessages.delete(tabId), CLOSED_TAB_RETENTION_MS);
    }
  });

  return {
    onOpened,
    /** @param {number} tabId */
    getAnsweredMessage: async (tabId) => answeredMessages.get(tabId),
  };
}

/**
 * Returns undefined if nothing was sent or queued. A send that OpenPGP aborts stays pending, and is
 * reported as successful when the draft is next saved (MsgOperationObserver in ext-compose.js).
 * @param {SendResult} result
 * @returns {SentMessage | undefined}
 */
export function getSentMessage({ mode, headerMessageId, messages = [] }) {
  if (mode === "sendNow") {
    return headerMessageId ? { headerMessageId } : undefined;
  }
  const queuedHeader = messages.find(({ folder }) => folder?.specialUse?.includes("outbox"));
  return queuedHeader && { headerMessageId: queuedHeader.headerMessageId, queuedHeader };
}
