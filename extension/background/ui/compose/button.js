/** Labels the compose window's toolbar button with the best folder for the draft. */

import { sleep } from "../../../shared/async.js";
import { getText } from "../../../shared/i18n.js";
import { truncateLabel } from "../notice-text.js";

/** @import { Draft } from "../../mailbox/draft.js" */

/** Thunderbird has no event for a change to a draft. */
const POLL_INTERVAL_MS = 2_000;

/**
 * @typedef {{label: string, path: string, weak: boolean}} DraftSuggestion
 * @typedef {(draft: Draft) => Promise<DraftSuggestion[]>} SuggestFolders The best comes first.
 */

/**
 * Runs until the compose tab is closed, and then rejects.
 * @param {number} tabId
 * @param {{getDraft: (tabId: number) => Promise<Draft>, suggestFolders: SuggestFolders}} dependencies
 */
export async function keepButtonUpdated(tabId, { getDraft, suggestFolders }) {
  /** The source of the draft for which the button shows a suggestion. */
  let classifiedSource;
  for (;;) {
    const draft = await getDraft(tabId);
    if (draft.mail.raw !== classifiedSource) {
      const [suggestion] = await suggestFolders(draft);
      classifiedSource = suggestion && draft.mail.raw;
      await updateButton(tabId, suggestion);
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

/**
 * @param {number} tabId
 * @param {DraftSuggestion | undefined} suggestion Without one, the button gets its default texts.
 */
async function updateButton(tabId, suggestion) {
  let label = null;
  let title = null;
  if (suggestion) {
    const folderLabel = truncateLabel(suggestion.label);
    const action = getText("sendAndFileLabel", folderLabel);
    label = suggestion.weak ? getText("weakLabel", action) : action;
    title = getText("sendAndFileTo", suggestion.path);
  }
  await messenger.composeAction.setLabel({ tabId, label });
  await messenger.composeAction.setTitle({ tabId, title });
}
