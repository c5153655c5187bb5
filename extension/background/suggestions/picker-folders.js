/** Builds the ordered folder lists of the type-ahead folder picker. */

import { getSource } from "./cache.js";
import { getLabelsForTree } from "./folder-labels.js";
import { listVirtualFolders, UNIFIED_INBOX_ID } from "./virtual-folders.js";

/**
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { Draft, SuggestionCache, SuggestionReply } from "./cache.js"
 * @import { FolderLabel } from "./folder-labels.js"
 * @import { SuggestionView, ViewModel, ViewModels } from "./view-model.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} PickerFolders
 * @property {SuggestionView[]} suggestions The same as on the bar.
 * @property {string[]} [suggestionKeys] The key of each suggestion. By default, its rank.
 * @property {SuggestionView} [outcome]
 * @property {FolderLabel[]} otherFolders
 * @property {FolderLabel} [currentFolder] The folder that the messages are in, if they share one.
 * @property {{id: string, path: string} | null} accountRoot The default parent of a new folder.
 * @property {string} statusText Why there are no suggestions, or "".
 *
 * @typedef {object} PickerOptions
 * @property {boolean} [withoutHost] Returns the folders unranked, without waiting for the host.
 */

/** The model orders this many folders. Its probabilities for the remaining ones are negligible. */
const RANKING_OPTIONS = { count: 200, anyAccount: true };
const RECENT_FOLDER_COUNT = 12;

/**
 * @param {object} dependencies
 * @param {SuggestionCache} dependencies.cache
 * @param {FolderTree} dependencies.folders
 * @param {ViewModels} dependencies.viewModels
 */
export function createPickerFolderLists({ cache, folders, viewModels }) {
  /**
   * `otherFolders` has the pins, then the folders that the model has ranked, then those of the
   * message's own accounts, and then the rest.
   * @param {Pick<ViewModel, "suggestions" | "outcome" | "status"> & Partial<ViewModel>} viewModel
   * @param {SuggestionReply | undefined} ranking
   * @param {{sourceAccounts: string[], currentFolder?: string}} source
   * @returns {Promise<Omit<PickerFolders, "accountRoot">>}
   */
  async function buildList(viewModel, ranking, { sourceAccounts, currentFolder = "" }) {
    const { suggestions, outcome, pins = [], status } = viewModel;
    const tree = await folders.getTree();
    const ownFolders = [...tree.values()].filter(({ accountId }) => {
      return sourceAccounts.includes(accountId);
    });
    const orderedIds = new Set([
      ...pins.map(({ id }) => id),
      ...(ranking?.suggestions ?? []).map(({ folder }) => folder),
      ...ownFolders.map(({ id }) => id),
      ...tree.keys(),
    ]);
    const excludedIds = new Set([currentFolder, ...suggestions.map(({ id }) => id)]);
    const labels = getLabelsForTree(tree);
    const otherFolders = [];
    for (const id of orderedIds) {
      const folder = tree.get(id);
      const label = labels.get(id);
      // A message that is moved to the Outbox would be sent.
      const isTarget = folder?.fileable && !folder.specialUse.includes("outbox");
      if (label && isTarget && !excludedIds.has(id)) {
        otherFolders.push(label);
      }
    }
    return {
      suggestions,
      outcome,
      otherFolders,
      currentFolder: labels.get(currentFolder),
      statusText: status?.text ?? "",
    };
  }

  /**
   * Returns null for an account whose folders are hidden.
   * @param {string} accountId
   */
  async function getAccountRoot(accountId) {
    const [account, tree] = await Promise.all([
      messenger.accounts.get(accountId, false),
      folders.getTree(),
    ]);
    if (!account || !tree.values().some((folder) => folder.accountId === accountId)) {
      return null;
    }
    return { id: account.rootFolder.id ?? "", path: account.name };
  }

  return {
    /**
     * The folders to which `headers` can be filed.
     * @param {MessageHeader[]} headers
     * @param {PickerOptions} [options]
     * @returns {Promise<PickerFolders>}
     */
    async getPickerFolders(headers, { withoutHost } = {}) {
      const source = getSource(headers);
      const [viewModel, ranking, accountRoot] = await Promise.all([
        withoutHost ? viewModels.getFallbackViewModel(headers) : viewModels.getViewModel(headers),
        withoutHost
          ? undefined
          : cache.suggestForSelection(headers, RANKING_OPTIONS).catch(ignoreError),
        getAccountRoot(source.sourceAccounts[0]),
      ]);
      return { ...(await buildList(viewModel, ranking, source)), accountRoot };
    },

    /**
     * The folders in which the sent copy of `draft` can be stored.
     * @param {Draft} draft
     * @param {PickerOptions} [options]
     * @returns {Promise<PickerFolders>}
     */
    async getDraftPickerFolders(draft, { withoutHost } = {}) {
      const [{ suggestions, status }, ranking, accountRoot] = await Promise.all([
        withoutHost ? { suggestions: [], status: null } : viewModels.getDraftViewModel(draft),
        withoutHost ? undefined : cache.suggestForDraft(draft, RANKING_OPTIONS).catch(ignoreError),
        getAccountRoot(draft.accountId),
      ]);
      const source = { sourceAccounts: [draft.accountId] };
      return { ...(await buildList({ suggestions, status }, ranking, source)), accountRoot };
    },

    /**
     * The folders for "Go to folder": the suggestions for `headers`, the unified Inbox, the current
     * folders of `headers`, the recently used folders, the virtual folders, and all others.
     * @param {MessageHeader[]} headers
     * @param {PickerOptions} [options]
     * @returns {Promise<PickerFolders>}
     */
    async getNavigationFolders(headers, { withoutHost } = {}) {
      const needsRanking = headers.length > 0 && !withoutHost;
      const folderLabels = await viewModels.getFolderLabels();
      const [reply, recentIds, virtualFolders] = await Promise.all([
        needsRanking ? cache.suggestForSelection(headers).catch(ignoreError) : undefined,
        queryRecentFolderIds(),
        listVirtualFolders(folderLabels),
      ]);
      const suggested = reply?.suggestions.filter(({ weak }, index) => !weak || index === 0) ?? [];
      const virtualLabels = new Map(virtualFolders.map((label) => [label.id, label]));
      const labels = new Map([...virtualLabels, ...folderLabels]);
      const orderedIds = new Set([
        ...suggested.map(({ folder }) => folder),
        UNIFIED_INBOX_ID,
        ...headers.map(({ folder }) => folder?.id ?? ""),
        ...recentIds,
        ...labels.keys(),
      ]);
      const otherFolders = [...orderedIds].flatMap((id) => labels.get(id) ?? []);
      return { suggestions: [], otherFolders, accountRoot: null, statusText: "" };
    },
  };
}

/** Without the host's ranking, the folders stay in the order of the folder pane. */
function ignoreError() {
  return undefined;
}

async function queryRecentFolderIds() {
  const recentFolders = await messenger.folders.query({
    lastUsed: { recent: true },
    sort: "lastUsed",
    limit: RECENT_FOLDER_COUNT,
  });
  return recentFolders.map(({ id = "" }) => id);
}
