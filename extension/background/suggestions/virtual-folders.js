/** Lists the folders that show the messages of other folders. The folder tree omits them. */

import { getText } from "../../shared/i18n.js";

/** @import { FolderLabel } from "./folder-labels.js" */

export const UNIFIED_INBOX_ID = "unified://Inbox";

/**
 * Returns the saved searches, and the unified and tag folders if a folder pane shows them. A query
 * for the latter would create them in a profile that has never used them.
 * @param {Map<string, FolderLabel>} folderLabels The labels of the real folders.
 * @returns {Promise<FolderLabel[]>}
 */
export async function listVirtualFolders(folderLabels) {
  const mailTabs = await messenger.mailTabs.query({});
  const modes = mailTabs.flatMap(({ folderModesEnabled = [] }) => folderModesEnabled);
  const [unifiedFolders, tagFolders, searches, accounts] = await Promise.all([
    modes.includes("unified") ? messenger.folders.query({ isUnified: true }) : [],
    modes.includes("tags") ? messenger.folders.query({ isTag: true }) : [],
    messenger.folders.query({ isVirtual: true }),
    messenger.accounts.list(false),
  ]);
  const impliedAccount = folderLabels.values().find((label) => label.isAccountImplied)?.account;

  /**
   * @param {messenger.folders.MailFolder} folder
   * @param {string} account
   * @returns {FolderLabel}
   */
  function createLabel({ id = "", name = "" }, account) {
    const isAccountImplied = account === impliedAccount;
    return { id, label: name, path: name, names: [name], account, isAccountImplied };
  }

  /** @param {messenger.folders.MailFolder} folder */
  function getAccountName({ accountId }) {
    return accounts.find(({ id }) => id === accountId)?.name ?? "";
  }

  return [
    ...unifiedFolders.map((folder) => createLabel(folder, getText("unifiedFolders"))),
    ...searches.map((folder) => createLabel(folder, getAccountName(folder))),
    ...tagFolders.map((folder) => createLabel(folder, getText("tags"))),
  ];
}
