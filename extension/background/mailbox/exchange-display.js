/**
 * Keeps SwiftFile's downloads from aborting the display of a message on Exchange. Thunderbird's
 * Exchange client writes every download to the folder's offline store, and a second download in the
 * same folder closes the first one's output stream. The displayed message would then stay blank.
 */

import { releaseList } from "../../shared/message-pages.js";
import { downloadQueue } from "./messages.js";

/**
 * @import { MailboxEvents } from "./events.js"
 * @import { SelectionTracker } from "./selection.js"
 */

/** @type {Set<string>} Loaded in advance, since the selection listener must not await it. */
const exchangeAccountIds = new Set();

/** @param {messenger.messages.MessageHeader} header */
export function isOnExchange(header) {
  return exchangeAccountIds.has(header.folder?.accountId ?? "");
}

/**
 * It must be called before any listener that reads the selected message is added to `selection`.
 * @param {{events: MailboxEvents, selection: SelectionTracker}} dependencies
 */
export function protectExchangeDisplay({ events, selection }) {
  async function loadAccountIds() {
    for (const { id, type } of await messenger.accounts.list(false)) {
      if (type === "ews") {
        exchangeAccountIds.add(id);
      }
    }
  }

  selection.onChanged.addListener(({ tab, selection: { headers } }) => {
    if (headers.length === 1 && isOnExchange(headers[0])) {
      // The call resolves when the message has loaded, and at once if the message pane is closed.
      const displayed = messenger.messageDisplay.getDisplayedMessages(tab.id).then(releaseList);
      downloadQueue.blockFolderUntil(headers[0], displayed);
    }
  });
  events.onFolderTreeChanged.addListener(loadAccountIds);
  loadAccountIds();
}
