/** Sends a draft with its Fcc, the folder for the sent copy, overridden for that one send. */

import { getSentMessage } from "../../mailbox/compose-tabs.js";

/** @import { SentMessage } from "../../mailbox/compose-tabs.js" */

/**
 * @typedef {SentMessage | {failure: "not-sent" | "intercepted" | "target-missing"}} AttemptResult
 *   "intercepted" means that another add-on cancelled the send, possibly to send the draft later.
 */

/**
 * One call of `compose.sendMessage`. Unless the message is sent, the draft's Fcc is restored.
 *
 * Thunderbird does not report a send that OpenPGP or S/MIME aborts: the call stays pending, and
 * resolves with the result of the tab's next send or save. A second `onBeforeSend` event therefore
 * aborts the attempt, early enough for that plain Send to use the original Fcc.
 */
export class SendAttempt {
  #tabId;
  /** @type {string | null} Null stands for the identity's default. */
  #originalFcc = null;
  #hasSendStarted = false;
  #isEnded = false;
  /** @type {PromiseWithResolvers<AttemptResult>} */
  #result = Promise.withResolvers();

  /** @param {number} tabId */
  constructor(tabId) {
    this.#tabId = tabId;
  }

  /**
   * @param {string} fccFolderId
   * @returns {Promise<AttemptResult>}
   */
  async send(fccFolderId) {
    // This listener delays every send, so it exists only during an attempt.
    messenger.compose.onBeforeSend.addListener(this.#handleBeforeSend);
    try {
      this.#originalFcc = await replaceFcc(this.#tabId, fccFolderId);
    } catch {
      this.removeListener();
      return { failure: "target-missing" };
    }
    sendDraft(this.#tabId).then((result) => this.#end(result));
    return this.#result.promise;
  }

  /** Restores the Fcc, and ignores whatever Thunderbird reports later. */
  abort() {
    return this.#end({ failure: "not-sent" });
  }

  /** Must be called when the tab closes. The result of a successful send can arrive after that. */
  removeListener() {
    messenger.compose.onBeforeSend.removeListener(this.#handleBeforeSend);
  }

  /** @param {AttemptResult} result */
  async #end(result) {
    if (this.#isEnded) {
      return;
    }
    this.#isEnded = true;
    if ("failure" in result) {
      // The call rejects if the tab has been closed.
      await replaceFcc(this.#tabId, this.#originalFcc).catch(() => {});
    }
    this.removeListener();
    this.#result.resolve(result);
  }

  /** @param {messenger.tabs.Tab} tab */
  #handleBeforeSend = async (tab) => {
    if (tab.id === this.#tabId) {
      if (this.#hasSendStarted) {
        await this.abort();
      }
      this.#hasSendStarted = true;
    }
    return {};
  };
}

/**
 * @param {number} tabId
 * @param {string | null} fccFolderId
 * @returns {Promise<string | null>} The previous value.
 */
async function replaceFcc(tabId, fccFolderId) {
  const { overrideDefaultFccFolderId, isModified } =
    await messenger.compose.getComposeDetails(tabId);
  // Without `isModified`, setting any detail would mark the draft as modified.
  const details = { overrideDefaultFccFolderId: fccFolderId, isModified };
  await messenger.compose.setComposeDetails(
    tabId,
    /** @type {messenger.compose.ComposeDetails} */ (details),
  );
  return overrideDefaultFccFolderId ?? null;
}

/**
 * @param {number} tabId
 * @returns {Promise<AttemptResult>}
 */
async function sendDraft(tabId) {
  try {
    return getSentMessage(await messenger.compose.sendMessage(tabId)) ?? { failure: "not-sent" };
  } catch (error) {
    // GenericSendMessage in MsgComposeCommands.js throws "Send aborted by an onBeforeSend event".
    return { failure: String(error).includes("onBeforeSend") ? "intercepted" : "not-sent" };
  }
}
