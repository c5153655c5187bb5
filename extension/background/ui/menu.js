/** The items in the message list's context menu, the toolbar button's menu and the Tools menu. */

import { getText } from "../../shared/i18n.js";
import { collectMessages } from "../../shared/message-pages.js";

/** @typedef {messenger.messages.MessageHeader} MessageHeader */

const SUGGESTION_ITEM_IDS = ["folder-1", "folder-2", "folder-3"];

/**
 * @param {object} dependencies
 * @param {import("../actions.js").Actions} dependencies.actions
 * @param {() => boolean} dependencies.canUndo
 * @param {() => Promise<void>} dependencies.openRules
 * @param {import("./popup.js").PopupController} dependencies.popup
 * @param {import("../mailbox/selection.js").SelectionTracker} dependencies.selection
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 */
export function installMenus({ actions, canUndo, openRules, popup, selection, suggestions }) {
  const { menus } = messenger;
  /** @type {{selectionKey: string, folderIds: string[]}} What the last opened menu displays. */
  let currentMenu = { selectionKey: "", folderIds: [] };

  /** @param {messenger.messages.MessageList} selectedMessages */
  async function updateListMenu(selectedMessages) {
    /** @type {typeof currentMenu} */
    const menu = { selectionKey: "", folderIds: [] };
    currentMenu = menu;
    SUGGESTION_ITEM_IDS.forEach((id) => menus.update(id, { visible: false }));
    menus.update("undo", { enabled: canUndo() });
    menus.update("each", { visible: selectedMessages.messages.length > 1 });
    menus.update("accept-conversation-tags", { visible: selectedMessages.messages.length === 1 });
    menus.refresh();
    const headers = await collectMessages(selectedMessages);
    menu.selectionKey = getSelectionKey(headers);
    const viewModel = await suggestions.getViewModel(headers);
    if (currentMenu !== menu) {
      return;
    }
    for (const [index, { label, weak }] of viewModel.suggestions.entries()) {
      // A single ampersand would mark an access key.
      const title = getText(weak ? "moveToWeak" : "moveTo", label).replaceAll("&", "&&");
      menus.update(SUGGESTION_ITEM_IDS[index], { visible: true, title });
    }
    await menus.refresh();
    menu.folderIds = viewModel.suggestions.map(({ id }) => id);
  }

  /**
   * Handles the items that act on the selected messages.
   * @param {messenger.menus.OnClickData} click
   * @param {messenger.tabs.Tab} [tab]
   */
  async function handleMessageItem({ menuItemId, selectedMessages, modifiers }, tab) {
    if (!tab || !selectedMessages) {
      return;
    }
    const { selectionKey, folderIds } = currentMenu;
    const folderId = folderIds[SUGGESTION_ITEM_IDS.indexOf(String(menuItemId))];
    const headers = await collectMessages(selectedMessages);
    if (menuItemId === "each") {
      await actions.openTriage(tab, { headers });
    } else if (menuItemId === "accept-tags") {
      await actions.acceptSuggestedTags(headers);
    } else if (menuItemId === "accept-conversation-tags") {
      await actions.acceptSuggestedTags(headers, { conversation: true });
    } else if (folderId && selectionKey === getSelectionKey(headers)) {
      const copy = modifiers.includes("Ctrl") || modifiers.includes("Command");
      const conversation = modifiers.includes("Shift");
      await actions.fileMessages(
        headers,
        { id: folderId },
        { copy, conversation, suggestedFolderIds: folderIds },
      );
    } else {
      await popup.open(tab, { mode: "folders", headers });
    }
  }

  createItems();
  menus.onShown.addListener(({ contexts, selectedMessages }) => {
    selection.setContextMenuMessages(selectedMessages);
    if (contexts.includes("message_list") && selectedMessages?.messages.length) {
      updateListMenu(selectedMessages);
    }
  });
  menus.onClicked.addListener((click, tab) => {
    switch (click.menuItemId) {
      case "triage":
        return actions.openTriage(tab);
      case "history":
        return actions.openHistory();
      case "rules":
        return openRules();
      case "settings":
        return actions.openSettings();
      case "undo":
        return actions.undoLastAction();
      default:
        return handleMessageItem(click, tab);
    }
  });
}

function createItems() {
  const { menus } = messenger;
  menus.removeAll();

  /** @type {messenger.menus.ContextType[]} */
  const contexts = ["message_list"];
  menus.create({ id: "list", title: getText("extensionName"), contexts });
  const submenu = { parentId: "list", contexts };
  for (const id of SUGGESTION_ITEM_IDS) {
    menus.create({ id, title: id, visible: false, ...submenu });
  }
  menus.create({ id: "other", title: getText("menuOther"), ...submenu });
  menus.create({ id: "each", title: getText("fileEach"), ...submenu });
  menus.create({ id: "tags-separator", type: "separator", ...submenu });
  menus.create({ id: "accept-tags", title: getText("commandAcceptTags"), ...submenu });
  menus.create({
    id: "accept-conversation-tags",
    title: getText("acceptConversationTags"),
    ...submenu,
  });
  menus.create({ id: "separator", type: "separator", ...submenu });
  menus.create({ id: "undo", title: getText("commandUndo"), ...submenu });

  /** @type {messenger.menus.ContextType[]} */
  const globalContexts = ["action", "tools_menu"];
  menus.create({ id: "triage", title: getText("triageTitle"), contexts: globalContexts });
  menus.create({ id: "history", title: getText("historyTitle"), contexts: globalContexts });
  menus.create({ id: "rules", title: getText("rulesTitle"), contexts: globalContexts });
  menus.create({ id: "settings", title: getText("settings"), contexts: ["action"] });
}

/** @param {MessageHeader[]} headers */
function getSelectionKey(headers) {
  return headers.map(({ id }) => id).join();
}
