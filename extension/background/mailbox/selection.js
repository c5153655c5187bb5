/** Tracks which messages each tab has selected or displayed. */

import { TimeoutError, withTimeout } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { collectMessages, releaseList } from "../../shared/message-pages.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {messenger.messages.MessageList} MessageList
 * @typedef {messenger.tabs.Tab} Tab
 * @typedef {ReturnType<typeof createSelectionTracker>} SelectionTracker
 *
 * @typedef {object} Selection The object stays the same until the tab selects other messages, so
 *   other modules compare selections by identity and use them as keys.
 * @property {MessageHeader[]} headers For a long selection, only the first page.
 * @property {boolean} isComplete Whether `headers` holds every selected message.
 * @property {number} selectedAt Milliseconds since 1970.
 * @property {boolean} isInList False for a message in its own tab or window.
 * @property {MessageHeader} [previousHeader] The message that was selected just before.
 *
 * @typedef {{tab: Tab, selection: Selection, previous?: Selection}} SelectionChange
 */

/** While Thunderbird advances to the next message, the selection can be empty for this long. */
const MAX_EMPTY_SELECTION_MS = 1_000;
/** A context menu acts on its message after Thunderbird has restored the previous selection. */
const CONTEXT_MENU_LIFETIME_MS = 30_000;
/** Thunderbird selects the next message before it reports a move, so older selections are kept. */
const RECENT_SELECTION_COUNT = 8;
const DISPLAY_TIMEOUT_MS = 3_000;

/** Adds the listeners. It must be called before the background page's first `await`. */
export function createSelectionTracker() {
  /** @type {Emitter<SelectionChange>} */
  const onChanged = new Emitter();
  /** @type {Map<number | undefined, Selection>} */
  const selectionsByTabId = new Map();
  /** @type {Selection[]} Non-empty selections of all tabs, newest first. */
  const recentSelections = [];
  /** @type {Selection | undefined} The messages for which a context menu was last opened. */
  let contextMenuSelection;

  /**
   * Records that `tab` has selected `list`, and emits `onChanged` if that is a change.
   * @param {Tab} tab
   * @param {MessageList} list
   */
  function setSelection(tab, list) {
    releaseList(list);
    const previous = selectionsByTabId.get(tab.id);
    if (previous?.isComplete && !list.id && matchesSelection(previous, list.messages)) {
      addRecentSelection(previous);
      return previous;
    }
    const selection = createSelection(list, tab.type === "mail", previous);
    addRecentSelection(selection);
    selectionsByTabId.set(tab.id, selection);
    onChanged.emit({ tab, selection, previous });
    return selection;
  }

  /** @param {Selection} selection */
  function addRecentSelection(selection) {
    if (selection.headers.length > 0 && selection !== recentSelections[0]) {
      recentSelections.unshift(selection);
      recentSelections.splice(RECENT_SELECTION_COUNT);
    }
  }

  /**
   * In a mail tab, the list's selection takes precedence: the message pane lags, or is closed.
   * @param {Tab} tab
   * @param {MessageList} list
   */
  function handleMessagesDisplayed(tab, list) {
    if (tab.type === "mail" && selectionsByTabId.has(tab.id)) {
      releaseList(list);
    } else {
      setSelection(tab, list);
    }
  }

  /**
   * A listener for `onMessagesDisplayed` delays the paint of every message by an eighth, so it is
   * kept only while a message tab or window exists. It is added first so that no event is missed.
   */
  async function updateDisplayListener() {
    const { onMessagesDisplayed } = messenger.messageDisplay;
    onMessagesDisplayed.addListener(handleMessagesDisplayed);
    const messageTabs = await messenger.tabs.query({ type: "messageDisplay" });
    if (messageTabs.length === 0) {
      onMessagesDisplayed.removeListener(handleMessagesDisplayed);
    }
  }

  /**
   * Thunderbird reports no selection change if the new folder has no selected message.
   * @param {Tab} tab
   */
  async function handleFolderDisplayed(tab) {
    const trackedSelection = selectionsByTabId.get(tab.id);
    const list = await messenger.mailTabs.getSelectedMessages(tab.id ?? -1);
    if (list.messages.length === 0 && selectionsByTabId.get(tab.id) === trackedSelection) {
      setSelection(tab, list);
    } else {
      releaseList(list);
    }
  }

  messenger.mailTabs.onSelectedMessagesChanged.addListener(setSelection);
  messenger.mailTabs.onDisplayedFolderChanged.addListener((tab) => {
    handleFolderDisplayed(tab).catch(console.warn);
  });
  messenger.tabs.onCreated.addListener(updateDisplayListener);
  messenger.tabs.onRemoved.addListener((tabId) => {
    selectionsByTabId.delete(tabId);
    updateDisplayListener();
  });
  updateDisplayListener();

  return {
    onChanged,
    setSelection,

    /** @param {number | undefined} tabId */
    getSelection: (tabId) => selectionsByTabId.get(tabId),

    /**
     * Returns the id of the mail tab whose list has `header` selected, if there is one.
     * @param {MessageHeader} header
     */
    findSelectingTabId(header) {
      for (const [tabId, { isInList, headers }] of selectionsByTabId) {
        if (isInList && headers.some(({ id }) => id === header.id)) {
          return tabId;
        }
      }
      return undefined;
    },

    /** @param {MessageList | undefined} list The messages of a context menu that has opened. */
    setContextMenuMessages(list) {
      contextMenuSelection = list && createSelection(list, true);
    },

    /** @param {MessageHeader} header Replaces the stored header, after its tags or flags changed. */
    updateHeader(header) {
      for (const { headers } of selectionsByTabId.values()) {
        if (headers[0]?.id === header.id) {
          headers[0] = header;
        }
      }
    },

    /**
     * @param {MessageHeader} header
     * @returns {"single" | "multiple" | null} Whether the message is selected alone, together with
     *   others, or not at all.
     */
    getSelectionKind(header) {
      const selections = [...selectionsByTabId.values()];
      const menuAgeMs = Date.now() - (contextMenuSelection?.selectedAt ?? 0);
      if (contextMenuSelection && menuAgeMs < CONTEXT_MENU_LIFETIME_MS) {
        selections.push(contextMenuSelection);
      }
      const matches = selections.filter((selection) => mayContain(selection, header));
      if (matches.length === 0) {
        return null;
      }
      return matches.some(({ headers }) => headers.length === 1) ? "single" : "multiple";
    },

    /**
     * Whether `headers` were in a recent selection. Thunderbird does not report who moved or
     * deleted a message, but users act on their selection, unlike filters and other clients.
     * @param {MessageHeader[]} headers
     */
    wereSelected(headers) {
      const ids = new Set(headers.map(({ id }) => id));
      return recentSelections.some((selection) => {
        const selectedIds = new Set(selection.headers.map(({ id }) => id));
        return selection.isComplete ? ids.isSubsetOf(selectedIds) : selectedIds.isSubsetOf(ids);
      });
    },
  };
}

/**
 * @param {MessageList} list
 * @param {boolean} isInList
 * @param {Selection} [previous]
 * @returns {Selection}
 */
function createSelection(list, isInList, previous) {
  const selectedAt = Date.now();
  let previousHeader = previous?.headers.at(0);
  if (previous && !previousHeader && selectedAt - previous.selectedAt < MAX_EMPTY_SELECTION_MS) {
    previousHeader = previous.previousHeader;
  }
  return { headers: list.messages, isComplete: !list.id, selectedAt, isInList, previousHeader };
}

/**
 * An incomplete selection is assumed to contain every message of the folders on its first page.
 * @param {Selection} selection
 * @param {MessageHeader} header
 */
function mayContain({ headers, isComplete }, header) {
  if (isComplete) {
    return headers.some(({ id }) => id === header.id);
  }
  return headers.some(({ folder }) => folder?.id === header.folder?.id);
}

/**
 * Whether `selection` consists of `headers` or, if it is incomplete, of their first page.
 * @param {Selection} selection
 * @param {MessageHeader[]} headers
 */
export function matchesSelection(selection, headers) {
  if (selection.isComplete && selection.headers.length !== headers.length) {
    return false;
  }
  return selection.headers.every(({ id }, index) => id === headers[index]?.id);
}

/**
 * Asks Thunderbird for every message that `tab` has selected now. The tracked selection can differ,
 * because Thunderbird delays its event while the user moves through the list with arrow keys.
 * @param {Tab | undefined} tab
 * @returns {Promise<MessageHeader[]>}
 */
export async function querySelectedMessages(tab) {
  const tabId = tab?.id ?? -1;
  if (tab?.type === "messageDisplay") {
    return (await queryDisplayedMessages(tabId)) ?? [];
  }
  if (tab?.type !== "mail") {
    return [];
  }
  const [headers, { groupType, messagePaneVisible }] = await Promise.all([
    collectMessages(messenger.mailTabs.getSelectedMessages(tabId)),
    messenger.mailTabs.get(tabId),
  ]);
  if (headers.length !== 1 || groupType !== "groupedBySortType") {
    return headers;
  }
  // A selected group header is reported as the group's first message (getMsgHdrsForIndex in
  // ExtensionMailTabs.sys.mjs). The only difference is that the message pane stays empty.
  if (messagePaneVisible) {
    return (await queryDisplayedMessages(tabId)) ?? headers;
  }
  await messenger.mailTabs.setSelectedMessages(tabId, [headers[0].id]);
  return headers;
}

/**
 * Returns undefined if the tab's message does not finish loading. Thunderbird waits for that, and it
 * never happens for a feed article that its web page has replaced (getMessageDisplayTab in
 * ext-messageDisplay.js).
 * @param {number} tabId
 */
export async function queryDisplayedList(tabId) {
  const query = messenger.messageDisplay.getDisplayedMessages(tabId);
  try {
    return await withTimeout(DISPLAY_TIMEOUT_MS, query);
  } catch (error) {
    if (error instanceof TimeoutError) {
      return undefined;
    }
    throw error;
  }
}

/**
 * Like `queryDisplayedList`, but returns the headers of all pages.
 * @param {number} tabId
 */
export async function queryDisplayedMessages(tabId) {
  const list = await queryDisplayedList(tabId);
  return list && collectMessages(list);
}

/**
 * Whether `tab` displays the body of a single message, and can therefore show a bar.
 * @param {Tab} tab
 * @param {MessageHeader[]} headers The tab's selection.
 */
export async function canShowBar(tab, headers) {
  if (headers.length !== 1) {
    return false;
  }
  if (tab.type !== "mail") {
    return true;
  }
  const { messagePaneVisible } = await messenger.mailTabs.get(tab.id ?? -1);
  return Boolean(messagePaneVisible);
}
