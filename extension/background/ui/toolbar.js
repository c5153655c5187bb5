/** In a tab without a bar, the toolbar button's label shows the first suggestion and the notices. */

import { sleep, waitForMessageLoad } from "../../shared/async.js";
import { getText } from "../../shared/i18n.js";
import { querySelectedMessages } from "../mailbox/selection.js";
import { hasNoVisibleBar } from "../suggestions/bar-state.js";
import { getActiveTab } from "./navigation.js";
import { truncateLabel } from "./notice-text.js";

/**
 * @import { Selection, SelectionTracker } from "../mailbox/selection.js"
 * @import { SuggestionView } from "../suggestions/view-model.js"
 * @import { Notice } from "./notices.js"
 */

/**
 * @typedef {messenger.tabs.Tab} Tab
 * @typedef {ReturnType<typeof createToolbarButton>} ToolbarButton
 */

const NOTICE_DURATION_MS = 4_000;

/**
 * @param {object} dependencies
 * @param {Pick<import("./bar-controller.js").BarController, "onVisibilityChanged">} dependencies.bars
 * @param {import("./notices.js").Notices} dependencies.notices
 * @param {import("./popup.js").PopupController} dependencies.popup
 * @param {SelectionTracker} dependencies.selection
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 */
export function createToolbarButton({ bars, notices, popup, selection, suggestions }) {
  const { barStates } = suggestions;
  /** @type {WeakMap<Selection, SuggestionView | undefined>} */
  const firstSuggestions = new WeakMap();
  /** @type {WeakMap<Selection, Promise<messenger.messages.MessageHeader[]>>} */
  const queriedHeaders = new WeakMap();
  /** @type {Map<number, string>} The current label of each tab. "" is the default label. */
  const labelsByTabId = new Map();
  /** @type {Notice | null} */
  let currentNotice = null;

  /** @param {Selection | undefined} selected */
  function lacksBar(selected) {
    return hasNoVisibleBar(barStates.getState(selected));
  }

  /** @param {number} tabId */
  function renderLabel(tabId) {
    const selected = selection.getSelection(tabId);
    const labelParts = [];
    const titleLines = [];
    if (currentNotice?.text && (!selected || lacksBar(selected))) {
      labelParts.push(truncateLabel(currentNotice.text, "end"));
      titleLines.push(currentNotice.text);
    }
    const suggestion = selected && lacksBar(selected) && firstSuggestions.get(selected);
    if (suggestion) {
      const action = getText("moveTo", truncateLabel(suggestion.label));
      labelParts.push(suggestion.weak ? getText("weakLabel", action) : action);
      titleLines.push(getText("toolbarTitle", suggestion.path));
    }
    const label = labelParts.join(" · ");
    if (label !== (labelsByTabId.get(tabId) ?? "")) {
      labelsByTabId.set(tabId, label);
      // These calls reach Thunderbird in order, so they need not be awaited.
      messenger.action.setTitle({ tabId, title: titleLines.join("\n") || null });
      messenger.action.setLabel({ tabId, label: label || null });
    }
  }

  async function renderAllLabels() {
    for (const { id = -1 } of await queryMessageTabs()) {
      renderLabel(id);
    }
  }

  /**
   * Any message can exclude an account's folders, so the first page is not sufficient. A single
   * header is queried too, because it may stand for a group header. The query is slow for a long
   * selection, so its result is cached.
   * @param {Tab} tab
   * @param {Selection} selected
   */
  async function getAllHeaders(tab, selected) {
    if (selected.isComplete && selected.headers.length !== 1) {
      return selected.headers;
    }
    const headers = queriedHeaders.get(selected) ?? querySelectedMessages(tab).catch(() => []);
    queriedHeaders.set(selected, headers);
    return headers;
  }

  /**
   * Requests the first suggestion for the tab's selection if it has no bar, and updates the label.
   * @param {Tab} tab
   */
  async function updateSuggestion(tab) {
    const selected = selection.getSelection(tab.id);
    if (selected && lacksBar(selected)) {
      const headers = await getAllHeaders(tab, selected);
      const viewModel = headers.length > 0 ? await suggestions.getViewModel(headers) : undefined;
      firstSuggestions.set(selected, viewModel?.suggestions[0]);
    }
    renderLabel(tab.id ?? -1);
  }

  /**
   * Without a bar, a problem also opens the popup: the label is easy to miss, and the user may have
   * removed the button.
   * @param {Notice} notice
   */
  async function openPopupForProblem(notice) {
    await waitForMessageLoad();
    const tab = await getActiveTab();
    if (!tab || currentNotice !== notice) {
      return;
    }
    const selected = selection.getSelection(tab.id);
    if (selected ? lacksBar(selected) : tab.type === "mail") {
      await popup.open(tab, { mode: "folders" });
    }
  }

  /** @param {Notice | null} notice */
  async function handleNotice(notice) {
    currentNotice = notice;
    renderAllLabels();
    if (notice?.isProblem) {
      await openPopupForProblem(notice);
    }
    if (notice && !notice.isPending) {
      await sleep(NOTICE_DURATION_MS);
      if (currentNotice === notice) {
        currentNotice = null;
        await renderAllLabels();
      }
    }
  }

  selection.onChanged.addListener(({ tab }) => renderLabel(tab.id ?? -1));
  bars.onVisibilityChanged.addListener(updateSuggestion);
  notices.onChanged.addListener(handleNotice);
  messenger.tabs.onRemoved.addListener((tabId) => labelsByTabId.delete(tabId));

  return {
    /** Requests the first suggestion again for every tab that has no bar. */
    async refreshSuggestions() {
      await Promise.all((await queryMessageTabs()).map(updateSuggestion));
    },
  };
}

function queryMessageTabs() {
  return messenger.tabs.query({ type: ["mail", "messageDisplay"] });
}
