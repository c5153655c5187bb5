/** The user's settings. Each is stored under its own key in `storage.local`. */

import { DEFAULT_FEEDBACK_POLICY, DEFAULT_FEEDBACK_THRESHOLD } from "./host-constants.js";

/**
 * @typedef {object} Settings
 * @property {string[]} excludedFolders Ids of folders that are excluded, with their subfolders.
 * @property {string[]} excludedAccounts Ids of accounts that are excluded.
 * @property {string[]} hiddenBarFolders Ids of folders in which the bar is hidden.
 * @property {string[]} pinnedFolders Ids of up to nine folders, in the order of their shortcuts.
 * @property {Record<string, string>} retiredFolders The id of each retired folder's successor, by id.
 * @property {boolean} markRead Whether filing marks a message as read.
 * @property {boolean} withReplies Whether filing a conversation includes the user's replies in Sent.
 * @property {boolean} fileAnswered Whether "Send and file" also files the message that was answered.
 * @property {"certain" | "sure" | "likely" | "possible" | "never"} triageSureness The confidence
 *   threshold above which triage checks a row.
 * @property {boolean} triageUnread Whether triage also checks rows with unread messages.
 * @property {boolean} scanPaused
 * @property {boolean} autoTag Whether predicted tags are applied to incoming messages.
 * @property {"noif" | "sif" | "ifwosif" | "ifwsif"} policy The implicit-feedback policy.
 * @property {number} threshold A message with more implicit-feedback events counts as confirmed.
 */

/** @type {Readonly<Settings>} */
const DEFAULT_SETTINGS = Object.freeze({
  excludedFolders: [],
  excludedAccounts: [],
  hiddenBarFolders: [],
  pinnedFolders: [],
  retiredFolders: {},
  markRead: false,
  withReplies: false,
  fileAnswered: false,
  triageSureness: "sure",
  triageUnread: false,
  scanPaused: false,
  autoTag: false,
  policy: DEFAULT_FEEDBACK_POLICY,
  threshold: DEFAULT_FEEDBACK_THRESHOLD,
});

/** @returns {Promise<Settings>} */
export async function loadSettings() {
  return /** @type {Settings} */ (await messenger.storage.local.get(DEFAULT_SETTINGS));
}

/** @param {Partial<Settings>} changes */
export async function saveSettings(changes) {
  await messenger.storage.local.set(changes);
}

/**
 * Adds `id` to a list setting, or removes it.
 * @param {"excludedAccounts" | "excludedFolders" | "hiddenBarFolders"} name
 * @param {string} id
 * @param {boolean} isMember
 */
export async function setListMembership(name, id, isMember) {
  const otherIds = (await loadSettings())[name].filter((otherId) => otherId !== id);
  await saveSettings({ [name]: isMember ? [...otherIds, id] : otherIds });
}

/** @param {(changes: Partial<Settings>) => void} listener Receives the changed settings' values. */
export function addSettingsListener(listener) {
  messenger.storage.local.onChanged.addListener((storageChanges) => {
    const changes = Object.entries(DEFAULT_SETTINGS)
      .filter(([name]) => name in storageChanges)
      .map(([name, defaultValue]) => [name, storageChanges[name].newValue ?? defaultValue]);
    if (changes.length) {
      listener(Object.fromEntries(changes));
    }
  });
}
