/** Everything in the compose window: its button, "Send and file", and feedback from replies. */

import { watchReplies } from "../../feedback/replies.js";
import { createComposeTabs } from "../../mailbox/compose-tabs.js";
import { readDraft } from "../../mailbox/draft.js";
import { keepButtonUpdated } from "./button.js";
import { createSendAndFile } from "./send-and-file.js";

/** @import { ReportReplyEvent } from "../../feedback/replies.js" */
/** @import { SuggestFolders } from "./button.js" */
/** @import { SendAndFileDependencies } from "./send-and-file.js" */

/** @typedef {ReturnType<typeof createCompose>} Compose */

/**
 * Adds its listeners. It must be called before the background page's first `await`.
 * @param {SendAndFileDependencies & {suggestFolders: SuggestFolders, reportEvent: ReportReplyEvent}}
 *   dependencies
 */
export function createCompose(dependencies) {
  const { getFolderTree, reportEvent, suggestFolders } = dependencies;
  const composeTabs = createComposeTabs(getFolderTree);

  /** @param {number} tabId */
  async function getAnsweredMessage(tabId) {
    return (await composeTabs.getAnsweredMessage(tabId))?.header;
  }

  /** @param {number} tabId */
  async function getDraft(tabId) {
    const answeredHeader = await getAnsweredMessage(tabId);
    return readDraft(tabId, answeredHeader?.headerMessageId);
  }

  watchReplies({ composeTabs, reportEvent });
  composeTabs.onOpened.addListener((tabId) => {
    keepButtonUpdated(tabId, { getDraft, suggestFolders }).catch(() => {});
  });

  return {
    getDraft,
    getAnsweredMessage,
    sendAndFile: createSendAndFile(dependencies, getAnsweredMessage),
  };
}
