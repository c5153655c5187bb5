/** The names under which folders are displayed. */

import { getText } from "../../shared/i18n.js";
import { computeFolderLabels } from "../../shared/labels.js";

/** @import { Folder } from "../mailbox/folder-roles.js" */

/**
 * @typedef {object} FolderLabel
 * @property {string} id
 * @property {string} label The shortest name that no other folder shares.
 * @property {string} path The full path, with the account's name unless that is implied.
 * @property {string[]} names The segments of the path below the account.
 * @property {string} account The account's name.
 * @property {boolean} [isAccountImplied] Whether it is the only mail account, which is not named.
 */

/** @type {WeakMap<Map<string, Folder>, Map<string, FolderLabel>>} */
const labelsByTree = new WeakMap();

/**
 * Returns the label of every folder by id, in the order of `tree`. The result is cached per tree.
 * @param {Map<string, Folder>} tree
 */
export function getLabelsForTree(tree) {
  const labels = labelsByTree.get(tree) ?? createLabels(tree);
  labelsByTree.set(tree, labels);
  return labels;
}

/**
 * Returns a `FolderLabel` for `outcome`, so that it can be listed with the folders.
 * @param {"trash" | "archive"} outcome
 * @returns {FolderLabel}
 */
export function createOutcomeLabel(outcome) {
  const label = getText(`outcome_${outcome}`);
  return { id: outcome, label, path: label, names: [label], account: "" };
}

/**
 * @param {Map<string, Folder>} tree
 * @returns {Map<string, FolderLabel>}
 */
function createLabels(tree) {
  const folders = Array.from(tree.values(), ({ id, names, accountName }) => {
    return { id, names, account: accountName };
  });
  const shortLabels = computeFolderLabels(folders);
  const impliedAccountId = findOnlyAccountId(tree);
  const labels = new Map();
  for (const folder of folders) {
    const isAccountImplied = tree.get(folder.id)?.accountId === impliedAccountId;
    const path = folder.names.join("/") + (isAccountImplied ? "" : ` (${folder.account})`);
    const label = shortLabels.get(folder.id) ?? path;
    labels.set(folder.id, { ...folder, label, path, isAccountImplied });
  }
  return labels;
}

/**
 * Returns the id of the only mail account, or undefined if there are several. Every profile has
 * Local Folders, so that account counts only if there is no other.
 * @param {Map<string, Folder>} tree
 */
function findOnlyAccountId(tree) {
  const mailFolders = [...tree.values()].filter(({ accountType }) => {
    return accountType !== "rss" && accountType !== "nntp";
  });
  const serverFolders = mailFolders.filter(({ accountType }) => accountType !== "local");
  const folders = serverFolders.length > 0 ? serverFolders : mailFolders;
  const accountIds = new Set(folders.map(({ accountId }) => accountId));
  return accountIds.size === 1 ? folders[0].accountId : undefined;
}
