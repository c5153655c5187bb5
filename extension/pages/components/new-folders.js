/** Works out which folders the picker offers to create for a query. */

import { createFolderSearch, normalizeText } from "../../shared/folder-search.js";

/** @import { FolderLabel } from "../../background/suggestions/folder-labels.js" */

const MAX_PARENT_MATCHES = 3;

/**
 * @typedef {object} NewFolder
 * @property {string} parentId
 * @property {string} name Relative to the parent. It contains "/" if several levels are new.
 * @property {string} path Relative to the account.
 * @property {string} account
 */

/**
 * "Name" is offered at the top of the message's account. "Parent/Name" is also offered in existing
 * folders that match "Parent". The message's own account always comes first, so that work mail does
 * not reach a private account by accident.
 *
 * @param {FolderLabel[]} folders The existing folders, most relevant first.
 * @param {{id: string, path: string} | null} accountRoot The root of the message's account.
 * @returns {(query: string) => NewFolder[]}
 */
export function createNewFolderSearch(folders, accountRoot) {
  const searchFolders = createFolderSearch(folders);
  const existingKeys = new Set(
    folders.map(({ account, names }) => getKey(account, names.join("/"))),
  );
  /** @param {{account: string}} folder */
  const isInOwnAccount = ({ account }) => account === accountRoot?.path;

  /** @param {string[]} parentNames */
  function findParents(parentNames) {
    if (!parentNames.length) {
      return [];
    }
    const lastName = normalizeText(parentNames.at(-1) ?? "");
    return searchFolders(parentNames.join("/"))
      .filter(({ names }) => normalizeText(names.at(-1) ?? "").includes(lastName))
      .sort((a, b) => Number(isInOwnAccount(b)) - Number(isInOwnAccount(a)))
      .slice(0, MAX_PARENT_MATCHES);
  }

  return (query) => {
    const names = query.split("/").map((name) => name.trim());
    if (names.includes("")) {
      return [];
    }
    const name = names.at(-1) ?? "";
    const subfolders = findParents(names.slice(0, -1)).map((parent) => ({
      parentId: parent.id,
      name,
      path: [...parent.names, name].join("/"),
      account: parent.account,
    }));
    const path = names.join("/");
    const candidates = [
      ...subfolders.filter(isInOwnAccount),
      ...(accountRoot
        ? [{ parentId: accountRoot.id, name: path, path, account: accountRoot.path }]
        : []),
      ...subfolders.filter((folder) => !isInOwnAccount(folder)),
    ];

    /** @type {Map<string, NewFolder>} */
    const newFolders = new Map();
    for (const candidate of candidates) {
      const key = getKey(candidate.account, candidate.path);
      if (!existingKeys.has(key) && !newFolders.has(key)) {
        newFolders.set(key, candidate);
      }
    }
    return [...newFolders.values()];
  };
}

/**
 * Thunderbird treats names that differ only in case as the same.
 * @param {string} account
 * @param {string} path
 */
function getKey(account, path) {
  return `${account}\n${path.toLowerCase()}`;
}
