/** Caches the folder tree, together with the host's classification of its folders. */

import { Emitter } from "../../shared/emitter.js";
import { loadSettings, saveSettings } from "../../shared/settings.js";
import { applyPolicies, flattenFolders, getRenamedFolderId } from "./folder-roles.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Folder, FolderPolicies, FolderProperties } from "./folder-roles.js"
 */

/**
 * @typedef {ReturnType<typeof createFolderTree>} FolderTree
 *
 * @typedef {object} TreeCache
 * @property {Promise<Map<string, Folder>>} available The classified tree once the host has replied.
 *   Until then, a provisional tree with the host's previous policies.
 * @property {Promise<Map<string, Folder>>} classified
 * @property {boolean} wasRead Whether `getTree` has returned `available`.
 */

const FOLDER_LIST_SETTINGS = /** @type {const} */ ([
  "excludedFolders",
  "hiddenBarFolders",
  "pinnedFolders",
]);

/** @param {{host: Pick<HostClient, "describeFolders">}} dependencies */
export function createFolderTree({ host }) {
  /** Emitted when a folder, an account, an exclusion, a role or the host's state has changed. */
  const onChanged = new Emitter();
  /** @type {TreeCache | undefined} */
  let currentCache;
  /** The host's latest decisions. They are persisted, so they also apply while the host starts. */
  let latestPolicies = loadPolicies();

  /** @returns {TreeCache} */
  function createCache() {
    const listing = listAccountsAndFolders();
    const provisional = Promise.all([listing, latestPolicies]).then(([{ folders }, policies]) =>
      applyPolicies(folders, policies),
    );
    const classified = listing.then(async ({ accounts, folders, retiredFolders }) => {
      const description = { ...createDescription(accounts, folders), retiredFolders };
      const policies = await host.describeFolders(description);
      const hasChanged = JSON.stringify(policies) !== JSON.stringify(await latestPolicies);
      const tree = applyPolicies(folders, policies);
      cache.available = Promise.resolve(tree);
      if (hasChanged) {
        latestPolicies = Promise.resolve(policies);
        messenger.storage.local.set({ folderPolicies: policies });
      }
      if (cache === currentCache && cache.wasRead && !haveSameRoles(await provisional, tree)) {
        onChanged.emit();
      }
      return tree;
    });
    /** @type {TreeCache} */
    const cache = { available: provisional, classified, wasRead: false };

    // Without a host, the provisional tree stays in use until the next invalidation.
    classified.catch(() => {});
    // If Thunderbird could not list its folders, the next call tries again.
    provisional.catch(() => {
      if (cache === currentCache) {
        currentCache = undefined;
      }
    });
    return cache;
  }

  /** Returns every folder by id, in the order of the folder pane. It never waits for the host. */
  function getTree() {
    currentCache ??= createCache();
    currentCache.wasRead = true;
    return currentCache.available;
  }

  /**
   * Returns the tree after the host has received it, which must precede any training or suggestion
   * request. Rejects with a `HostError` if the host is unavailable.
   */
  function getClassifiedTree() {
    currentCache ??= createCache();
    return currentCache.classified;
  }

  function invalidate() {
    currentCache = undefined;
    onChanged.emit();
  }

  return {
    onChanged,
    getTree,
    getClassifiedTree,
    invalidate,
    renameInSettings,
  };
}

/**
 * Updates the settings that list folder ids, after a folder was renamed or moved.
 * @param {string} oldId
 * @param {string} newId
 */
async function renameInSettings(oldId, newId) {
  const settings = await loadSettings();
  for (const key of FOLDER_LIST_SETTINGS) {
    const renamedIds = settings[key].map((id) => getRenamedFolderId(id, oldId, newId));
    if (renamedIds.some((id, index) => id !== settings[key][index])) {
      await saveSettings({ [key]: renamedIds });
    }
  }
}

/** @returns {Promise<FolderPolicies>} */
async function loadPolicies() {
  const { folderPolicies } = await messenger.storage.local.get({ folderPolicies: {} });
  return folderPolicies;
}

/**
 * @param {Map<string, Folder>} first
 * @param {Map<string, Folder>} second It has the same folders as `first`.
 */
function haveSameRoles(first, second) {
  return first.values().every(({ id, role }) => second.get(id)?.role === role);
}

/**
 * @param {messenger.accounts.MailAccount[]} accounts
 * @param {FolderProperties[]} folders
 */
function createDescription(accounts, folders) {
  const identities = accounts.flatMap((account) => account.identities);
  return {
    accounts: accounts.map(({ id, type }) => ({ id, type })),
    addresses: identities.flatMap(({ email }) => email || []),
    folders: folders.map(({ id, accountId, names, specialUse, fileable, excluded }) => ({
      id,
      account: accountId,
      names,
      specialUse,
      fileable,
      excluded,
    })),
  };
}

async function listAccountsAndFolders() {
  const [accounts, nonFileableFolders, settings] = await Promise.all([
    messenger.accounts.list(true),
    messenger.folders.query({ canAddMessages: false }),
    loadSettings(),
  ]);
  const visibility = await Promise.all(accounts.map(isAccountVisible));
  const visibleAccounts = accounts.filter((_, index) => visibility[index]);
  const nonFileableIds = new Set(nonFileableFolders.map(({ id = "" }) => id));
  const folders = flattenFolders(visibleAccounts, nonFileableIds, settings);
  return { accounts, folders, retiredFolders: settings.retiredFolders };
}

/**
 * The folder pane hides a POP account that uses the Global Inbox. An add-on can detect that only by
 * a failed lookup of its root folder (`getFolderDetails` in ExtensionAccounts.sys.mjs).
 * @param {messenger.accounts.MailAccount} account
 */
async function isAccountVisible({ type, rootFolder: { id = "" } }) {
  if (type !== "pop3") {
    return true;
  }
  return Boolean(await messenger.folders.get(id, false).catch(() => undefined));
}
