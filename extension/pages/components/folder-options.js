/** Lists folders in a <select>. */

import { createElement } from "./dom.js";

/** @import { Folder } from "../../background/mailbox/folder-roles.js" */

/**
 * Returns one <optgroup> for each account.
 * @param {Folder[]} folders In the order of the folder pane.
 */
export function createFolderOptions(folders) {
  const foldersByAccount = Map.groupBy(folders, ({ accountId }) => accountId);
  return [...foldersByAccount.values()].map((accountFolders) => {
    const options = accountFolders.map(({ id, names }) =>
      createElement("option", { value: id }, names.join("/")),
    );
    return createElement("optgroup", { label: accountFolders[0].accountName }, ...options);
  });
}
