/** Displays a folder or a message in a mail tab. */

/** @typedef {messenger.tabs.Tab} Tab */

/**
 * Displays a folder in `preferredTab` if that is a mail tab, and otherwise in the first mail tab.
 * @param {string} folderId
 * @param {Tab} [preferredTab]
 * @returns {Promise<number>} The id of the tab that was used.
 */
export async function goToFolder(folderId, preferredTab) {
  const tab =
    preferredTab?.type === "mail"
      ? preferredTab
      : (await messenger.tabs.query({ type: "mail" }))[0];
  const { id: tabId = -1, windowId = -1 } = tab;
  await messenger.tabs.update(tabId, { active: true });
  await messenger.windows.update(windowId, { focused: true });
  try {
    await messenger.mailTabs.update(tabId, { displayedFolderId: folderId });
  } catch {
    // The folder pane may be limited to favourite or unread folders.
    const { isTag, isUnified } = await messenger.folders.get(folderId, false);
    const virtualMode = isTag ? "tags" : "unified";
    const folderMode = isTag || isUnified ? virtualMode : "all";
    await messenger.mailTabs.update(tabId, { displayedFolderId: folderId, folderMode });
  }
  return tabId;
}

/** @param {messenger.messages.MessageHeader} header */
export async function showMessage({ id, folder }) {
  const tabId = await goToFolder(folder?.id ?? "");
  await messenger.mailTabs.setSelectedMessages(tabId, [id]);
}

/** @returns {Promise<Tab | undefined>} The active tab of the window that last had the focus. */
export async function getActiveTab() {
  const [tab] = await messenger.tabs.query({ active: true, lastFocusedWindow: true });
  return tab;
}
