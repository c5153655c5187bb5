/** The background's end of the port of an open popup. */

import { sleep } from "../../shared/async.js";
import { getCommonPrefix } from "../suggestions/bar-state.js";

/**
 * @import { PickerFolders, PickerOptions } from "../suggestions/picker-folders.js"
 * @import { PopupChoice, PopupReport, PopupRequest, PopupUpdate } from "./popup.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {messenger.tabs.Tab} Tab
 *
 * @typedef {object} PopupContent What is gathered while the popup loads.
 * @property {Tab | undefined} tab
 * @property {Omit<PopupRequest, "headers">} request
 * @property {MessageHeader[]} headers
 * @property {(options?: PickerOptions) => Promise<PickerFolders>} [loadFolders] Unset for tags.
 * @property {Promise<PickerFolders>} [initialFolders]
 * @property {Promise<boolean>} [areFoldersOverdue] Whether `initialFolders` has timed out.
 *
 * @typedef {object} PopupChoiceEvent
 * @property {PopupChoice} choice
 * @property {Tab | undefined} tab
 * @property {MessageHeader[]} headers
 * @property {string[]} suggestedFolderIds
 */

/** The time that the user needs to notice that a suggestion has changed. */
const INPUT_DELAY_MS = 400;

export class PopupSession {
  /** @type {string[]} The suggested folders that were sent last. */
  #sentFolderIds = [];
  /** @type {string[]} */
  #paintedFolderIds = [];
  /** Until this time, the keys stay disabled for suggestions that have replaced painted ones. */
  #inputDelayEnd = 0;
  /** The JSON of the suggestions that were sent last, if any were. */
  #sentJson = "";
  /** The number of folder lists that were sent, but not yet reported as painted. */
  #unpaintedCount = 0;
  #latestRequestId = 0;
  #isOpen = true;
  #port;
  #content;
  #callbacks;

  /**
   * @param {messenger.runtime.Port} port
   * @param {Promise<PopupContent>} content
   * @param {object} callbacks
   * @param {(header: MessageHeader) => Promise<Record<string, string[]>>} callbacks.getReasons
   * @param {(event: PopupChoiceEvent) => void} callbacks.handleChoice
   * @param {() => void} callbacks.handleSuggestionsChange
   */
  constructor(port, content, callbacks) {
    this.#port = port;
    this.#content = content;
    this.#callbacks = callbacks;
  }

  /** The suggestions on which the filing keys may act. */
  getPaintedFolderIds() {
    return this.#paintedFolderIds;
  }

  /** Disables the filing keys and all further updates. */
  close() {
    this.#isOpen = false;
    this.#paintedFolderIds = [];
  }

  /** @param {PopupUpdate} update */
  sendUpdate(update) {
    if (this.#isOpen) {
      this.#port.postMessage(update);
    }
  }

  /** @param {PopupReport} report */
  async handleReport(report) {
    if (report.type !== "shown") {
      await this.submitChoice(report);
      return;
    }
    const remainingDelayMs = this.#inputDelayEnd - performance.now();
    if (remainingDelayMs > 0) {
      await sleep(remainingDelayMs);
    }
    this.#unpaintedCount--;
    if (this.#unpaintedCount === 0 && this.#isOpen) {
      this.#paintedFolderIds = this.#sentFolderIds;
    }
  }

  /**
   * Closes the popup and applies `choice` to its messages.
   * @param {PopupChoice} choice
   */
  async submitChoice(choice) {
    this.sendUpdate({ close: true });
    this.close();
    const { tab, headers } = await this.#content;
    this.#callbacks.handleChoice({ choice, tab, headers, suggestedFolderIds: this.#sentFolderIds });
  }

  /**
   * If the suggestions are overdue, sends the unranked folders first. Typing a name and Enter then
   * never waits for the host.
   */
  async sendInitialFolders() {
    const content = await this.#content;
    const { loadFolders, initialFolders, areFoldersOverdue } = content;
    if (!loadFolders || !initialFolders) {
      return;
    }
    if (await areFoldersOverdue) {
      const unrankedFolders = await loadFolders({ withoutHost: true });
      if (!this.#sentJson) {
        this.sendUpdate({ folders: unrankedFolders });
        this.#unpaintedCount++;
      }
    }
    const folders = await initialFolders;
    if (!this.#sentJson) {
      await this.#sendFolders(content, folders);
    }
  }

  /** Loads the folders again, and sends them if the suggestions have changed. */
  async refreshFolders() {
    const requestId = ++this.#latestRequestId;
    const content = await this.#content;
    const folders = await content.loadFolders?.();
    if (folders && requestId === this.#latestRequestId) {
      await this.#sendFolders(content, folders);
    }
  }

  /**
   * @param {PopupContent} content
   * @param {PickerFolders} folders
   */
  async #sendFolders({ request, headers }, folders) {
    const { suggestions, outcome, statusText } = folders;
    const folderIds = suggestions.map(({ id }) => id);
    const json = JSON.stringify([folderIds, outcome?.id, statusText]);
    if (json === this.#sentJson || !this.#isOpen) {
      return;
    }
    this.#sentJson = json;
    this.sendUpdate({ folders });
    this.#unpaintedCount++;
    if (request.mode !== "folders") {
      return;
    }
    if (getCommonPrefix(this.#sentFolderIds, folderIds).length < this.#sentFolderIds.length) {
      this.#inputDelayEnd = performance.now() + INPUT_DELAY_MS;
    }
    this.#sentFolderIds = folderIds;
    this.#paintedFolderIds = getCommonPrefix(this.#paintedFolderIds, folderIds);
    this.#callbacks.handleSuggestionsChange();
    if (headers.length === 1) {
      this.sendUpdate({ reasons: await this.#callbacks.getReasons(headers[0]) });
    }
  }
}
