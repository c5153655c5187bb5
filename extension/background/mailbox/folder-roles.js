/** Flattens Thunderbird's folder tree, and applies the host's folder policies to it. */

import {
  DELETED_FOLDER_POLICY,
  GMAIL_ROOT_NAMES,
  ON_DISK_ACCOUNT_TYPES,
  POLICY_BY_ROLE,
  ROLE_BY_SPECIAL_USE,
} from "../../shared/host-constants.js";

/** @import { FolderPolicy, Role } from "../host/protocol.js" */

/**
 * @typedef {object} FolderProperties What Thunderbird and the settings report about a folder.
 * @property {string} id
 * @property {string} accountId
 * @property {string} accountName
 * @property {string} accountType
 * @property {string[]} names The display names on the path below the account.
 * @property {string[]} specialUse
 * @property {boolean} remote Whether its messages are on a server.
 * @property {boolean} fileable Whether messages can be moved to it.
 * @property {boolean} excluded Whether the user has excluded it, an ancestor or its account.
 *
 * @typedef {object} FolderUsage All flags are false for an excluded or non-fileable folder.
 * @property {Role} role
 * @property {boolean} isSuggestible Whether it is learned as a class of its own, and suggested.
 * @property {boolean} isSynced Whether its messages are training data: for its own class, or for
 *   trashing, archiving or the Inbox.
 * @property {boolean} isTagSource Whether its messages' tags are training data.
 *
 * @typedef {FolderProperties & FolderUsage} Folder
 * @typedef {Record<string, FolderPolicy>} FolderPolicies The host's decisions, by folder id.
 */

/** @param {string} accountType */
export function isOnDisk(accountType) {
  return ON_DISK_ACCOUNT_TYPES.includes(accountType);
}

/**
 * @param {messenger.accounts.MailAccount[]} accounts With their subfolders.
 * @param {Set<string>} nonFileableIds The ids of the folders that accept no messages.
 * @param {{excludedFolders: string[], excludedAccounts: string[]}} settings
 * @returns {FolderProperties[]} Every non-virtual folder, in the order of the folder pane.
 */
export function flattenFolders(accounts, nonFileableIds, { excludedFolders, excludedAccounts }) {
  const excludedIds = new Set(excludedFolders);
  /** @type {FolderProperties[]} */
  const folders = [];

  /**
   * @param {messenger.accounts.MailAccount} account
   * @param {messenger.folders.MailFolder} parent
   * @param {string[]} parentNames
   * @param {boolean} isParentExcluded
   */
  function addSubfolders(account, parent, parentNames, isParentExcluded) {
    for (const folder of parent.subFolders ?? []) {
      const { id = "", name = "", specialUse = [] } = folder;
      const names = [...parentNames, name];
      const excluded = isParentExcluded || excludedIds.has(id);
      if (!folder.isVirtual) {
        folders.push({
          id,
          accountId: account.id,
          accountName: account.name,
          accountType: account.type,
          names,
          specialUse,
          remote: !isOnDisk(account.type),
          fileable: !nonFileableIds.has(id),
          excluded,
        });
      }
      addSubfolders(account, folder, names, excluded);
    }
  }

  for (const account of accounts) {
    addSubfolders(account, account.rootFolder, [], excludedAccounts.includes(account.id));
  }
  return folders;
}

/**
 * @param {FolderProperties[]} folders Each parent comes before its subfolders.
 * @param {FolderPolicies} policies They can be from an earlier folder tree, or empty.
 * @returns {Map<string, Folder>} By id, in the order of `folders`.
 */
export function applyPolicies(folders, policies) {
  /** @type {Map<string, Folder>} */
  const tree = new Map();
  for (const folder of folders) {
    const parent = tree.get(folder.id.replace(/\/?[^/]*$/, ""));
    const policy = policies[folder.id] ?? getDefaultPolicy(folder, parent);
    const isUsable = folder.fileable && !folder.excluded;
    tree.set(folder.id, {
      ...folder,
      role: policy.role,
      isSuggestible: isUsable && policy.isSuggestible,
      isSynced: isUsable && policy.isSynced,
      isTagSource: isUsable && policy.isTagSource,
    });
  }
  return tree;
}

/**
 * Returns the policy of a folder that is ordinary, or that the host has not classified yet. Mail
 * must be movable without a host, so this looks up Thunderbird's flags in the host's tables.
 * @param {FolderProperties} folder
 * @param {Folder | undefined} parent
 * @returns {FolderPolicy}
 */
function getDefaultPolicy({ specialUse, names }, parent) {
  if (parent?.role === "trash") {
    return DELETED_FOLDER_POLICY;
  }
  const entry = Object.entries(ROLE_BY_SPECIAL_USE).find(([flag]) => specialUse.includes(flag));
  const role = entry?.[1] ?? "filed";
  const isAllMail = role === "archive" && GMAIL_ROOT_NAMES.includes(names[0].toLowerCase());
  return POLICY_BY_ROLE[isAllMail ? "all-mail" : role];
}

/**
 * Returns whether `folder` is one of Gmail's views, such as All Mail or Starred. A message stays
 * in a view when it is filed.
 * @param {Folder} folder
 */
export function isGmailView({ role }) {
  return role === "all-mail" || role === "view";
}

/**
 * Returns the account's folder with `role`. If there are several, it prefers the one that
 * Thunderbird has flagged, and then the one nearest to the root.
 * @param {Map<string, Folder>} tree
 * @param {string | undefined} accountId
 * @param {Role} role
 * @returns {Folder | undefined}
 */
export function findSpecialFolder(tree, accountId, role) {
  const candidates = [...tree.values()].filter(
    (folder) => folder.accountId === accountId && folder.role === role && folder.fileable,
  );
  candidates.sort(
    (first, second) =>
      second.specialUse.length - first.specialUse.length ||
      first.names.length - second.names.length,
  );
  return candidates[0];
}

/**
 * Returns the id that a folder has after the folder `oldId` was renamed or moved to `newId`.
 * @param {string} folderId
 * @param {string} oldId
 * @param {string} newId
 */
export function getRenamedFolderId(folderId, oldId, newId) {
  const isAffected = folderId === oldId || folderId.startsWith(`${oldId}/`);
  return isAffected ? newId + folderId.slice(oldId.length) : folderId;
}
