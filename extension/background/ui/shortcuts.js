/** Handles the keyboard shortcuts. suggestions/bar-state.js decides whether a filing key acts. */

import { migrateShortcutSet } from "../../shared/shortcut-sets.js";
import { refreshHeader } from "../mailbox/message-identity.js";
import { canShowBar, matchesSelection, querySelectedMessages } from "../mailbox/selection.js";
import { getKeyAction, INITIAL_BAR_STATE } from "../suggestions/bar-state.js";
import { KeyRepeatFilter } from "./key-repeat.js";

/** @import { BarState, FilingKey } from "../suggestions/bar-state.js" */

/** @typedef {messenger.tabs.Tab} Tab */

/** @type {BarState} The state of a tab that displays no single message. */
const NO_BAR_STATE = { status: "missing", isAmbiguous: false };

/**
 * @param {object} dependencies
 * @param {import("../actions.js").Actions} dependencies.actions
 * @param {{isRestoring: () => boolean}} dependencies.cursor
 * @param {import("./popup.js").PopupController} dependencies.popup
 * @param {import("../mailbox/selection.js").SelectionTracker} dependencies.selection
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 */
export function listenForShortcuts({ actions, cursor, popup, selection, suggestions }) {
  const { barStates } = suggestions;
  // Any call is answered after the key events that are waiting on Thunderbird's main thread.
  const repeatFilter = new KeyRepeatFilter(() => messenger.commands.getAll());

  /**
   * While the popup is open, a key files to the suggestion that the popup shows.
   * @param {import("./popup-session.js").PopupSession} session
   * @param {FilingKey} key
   * @param {Promise<boolean>} isDeliberate
   */
  async function handleFilingKeyInPopup(session, { index, conversation }, isDeliberate) {
    const id = session.getPaintedFolderIds()[index];
    if (id && (await isDeliberate) && session.getPaintedFolderIds()[index] === id) {
      await session.submitChoice({ type: "file", target: { id }, conversation });
    }
  }

  /**
   * @param {Tab} tab
   * @param {FilingKey} key
   * @param {Promise<boolean>} isDeliberate
   */
  async function handleFilingKey(tab, key, isDeliberate) {
    // All state is read before the first await, because the next message can load during one.
    const session = popup.getSession();
    const selected = selection.getSelection(tab.id);
    const stateAtPress = barStates.getState(selected);
    const suggestedFolderIds =
      session?.getPaintedFolderIds() ?? barStates.getPaintedFolderIds(selected);
    if (session && !key.isPin) {
      await handleFilingKeyInPopup(session, key, isDeliberate);
      return;
    }
    // Just after an undo, the key is meant for the message that is about to be selected again.
    if (cursor.isRestoring()) {
      return;
    }
    const headers = await querySelectedMessages(tab);
    if (headers.length === 0 || !(await isDeliberate)) {
      return;
    }
    let state = NO_BAR_STATE;
    if (await canShowBar(tab, headers)) {
      // The list's selection can be ahead of the message on screen.
      state = selected && matchesSelection(selected, headers) ? stateAtPress : INITIAL_BAR_STATE;
    }

    const action = getKeyAction(state, key);
    const { index, conversation } = key;
    if (action.type === "open-popup") {
      await popup.open(tab, { mode: "folders", headers, highlightIndex: index, conversation });
    } else if (action.type === "file-to-suggestion") {
      await actions.fileMessages(
        headers,
        { id: action.folderId },
        { conversation, suggestedFolderIds },
      );
    } else if (action.type === "file-to-pin") {
      const pin = (await suggestions.getPins(headers)).find(({ slot }) => slot === index);
      if (pin && session) {
        await session.submitChoice({ type: "file", target: { id: pin.id } });
      } else if (pin) {
        await actions.fileMessages(headers, { id: pin.id }, { suggestedFolderIds });
      }
    }
  }

  /**
   * Returns the messages that were selected when the key was pressed. A letter that is typed just
   * after it can reach Thunderbird first and archive the message, which selects the next one.
   * @param {Tab} tab
   */
  async function getMessagesAtPress(tab) {
    const selected = selection.getSelection(tab.id);
    const headers = await querySelectedMessages(tab);
    if (!selected?.isComplete || !selected.headers.length || matchesSelection(selected, headers)) {
      return headers;
    }
    const stillExists = await refreshHeader(selected.headers[0]);
    return stillExists ? headers : selected.headers;
  }

  /**
   * @param {Tab} tab
   * @param {"folders" | "tags"} mode
   */
  async function openPopupForMessages(tab, mode) {
    if (tab.type === "mail" || tab.type === "messageDisplay") {
      await popup.open(tab, { mode, headers: getMessagesAtPress(tab) });
    }
  }

  /** @param {Tab} tab */
  async function acceptTagsOfSelection(tab) {
    const headers = await querySelectedMessages(tab);
    if (headers.length > 0) {
      await actions.acceptSuggestedTags(headers);
    }
  }

  /** @type {Record<string, (tab: Tab) => unknown>} By command id, for all but the filing keys. */
  const handlers = {
    other: (tab) => openPopupForMessages(tab, "folders"),
    tags: (tab) => openPopupForMessages(tab, "tags"),
    "go-to": (tab) => popup.open(tab, { mode: "go" }),
    triage: (tab) => actions.openTriage(tab),
    "accept-tags": acceptTagsOfSelection,
    undo: () => actions.undoLastAction(),
    "undo-on-server": () => actions.undoLastAction(),
  };

  migrateShortcutSet();
  messenger.commands.onCommand.addListener(async (command, tab) => {
    const isDeliberate = repeatFilter.isDeliberatePress(command);
    const filingKey = parseFilingKey(command);
    if (tab.type === "messageCompose") {
      if (command === "other" && (await isDeliberate)) {
        await popup.open(tab, { mode: "send" });
      }
    } else if (filingKey) {
      await handleFilingKey(tab, filingKey, isDeliberate);
    } else if (await isDeliberate) {
      await handlers[command](tab);
    }
  });
}

/**
 * @param {string} command A command id from manifest.json, such as "file-2" or "pin-1".
 * @returns {FilingKey | undefined}
 */
function parseFilingKey(command) {
  if (command === "conversation") {
    return { index: 0, conversation: true };
  }
  const match = /^(file|pin)-(\d)$/.exec(command);
  return match ? { index: Number(match[2]) - 1, isPin: match[1] === "pin" } : undefined;
}
