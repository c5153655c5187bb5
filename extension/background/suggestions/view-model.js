/** Converts the host's suggestions into the data that the bar, the popup and the menus display. */

import { Emitter } from "../../shared/emitter.js";
import { formatPercent } from "../../shared/i18n.js";
import { addSettingsListener, loadSettings } from "../../shared/settings.js";
import { getSource } from "./cache.js";
import { createOutcomeLabel, getLabelsForTree } from "./folder-labels.js";
import {
  formatEmptyModelStatus,
  formatMisfiledReasons,
  formatReasons,
  formatStatus,
} from "./texts.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { HostConnection } from "../host/connection.js"
 * @import { Mail, OutcomeSuggestion, Suggestion } from "../host/protocol.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { Sync } from "../sync/index.js"
 * @import { Draft, SuggestionCache, SuggestionReply } from "./cache.js"
 * @import { FolderLabel } from "./folder-labels.js"
 * @import { Status } from "./texts.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createViewModels>} ViewModels
 * @typedef {FolderLabel & {probability: number, probabilityText: string, weak: boolean,
 *   confident: boolean}} SuggestionView A folder, or the outcome "trash" or "archive".
 * @typedef {FolderLabel & {slot: number, key: string}} Pin A pinned folder. `slot` is the index of
 *   its command, and `key` the label of that command's key.
 *
 * @typedef {object} ViewModel
 * @property {SuggestionView[]} suggestions
 * @property {SuggestionView} [outcome] Deleting or archiving, if more probable than any folder.
 * @property {string[]} suggestionKeys The label of each suggestion's key.
 * @property {Pin[]} pins
 * @property {string} [filedIn] The label of the folder in which the message is already filed.
 * @property {Status | null} status Why there are no suggestions.
 * @property {boolean} isFileable False for a message that is in no folder.
 * @property {boolean} isHidden Whether the user has disabled the bar for the message's folder.
 *
 * @typedef {object} Prediction
 * @property {Mail} mail
 * @property {SuggestionView[]} suggestions
 * @property {SuggestionView} [outcome]
 * @property {boolean} isBodyMissing Whether the body was requested but could not be read.
 * @property {boolean} isLarge Whether the message exceeds the size limit for reading.
 */

/** More than the three buttons, because the model may have changed since they were drawn. */
const EXPLAINED_FOLDER_COUNT = 6;
const MIN_DISPLAYED_PROBABILITY = 0.01;
const MAX_DISPLAYED_PROBABILITY = 0.99;

/**
 * @param {object} dependencies
 * @param {SuggestionCache} dependencies.cache
 * @param {HostClient} dependencies.client
 * @param {HostConnection} dependencies.connection
 * @param {FolderTree} dependencies.folders
 * @param {ReturnType<typeof import("./key-labels.js").createKeyLabels>} dependencies.keyLabels
 * @param {Pick<Sync, "getStatus">} dependencies.sync
 */
export function createViewModels({ cache, client, connection, folders, keyLabels, sync }) {
  /** The pinned folders, the folders without a bar, or the keys have changed. */
  const onSettingsChanged = new Emitter();
  /** Cached, because every bar needs them and loading them waits for Thunderbird's main thread. */
  let settings = loadSettings();

  keyLabels.onChanged.addListener(() => onSettingsChanged.emit());
  addSettingsListener(({ pinnedFolders, hiddenBarFolders }) => {
    if (pinnedFolders || hiddenBarFolders) {
      settings = loadSettings();
      onSettingsChanged.emit();
    }
  });

  /** Returns the label of every folder by id, in the order of the folder pane. */
  async function getFolderLabels() {
    return getLabelsForTree(await folders.getTree());
  }

  /** Explains why a request to the host has just failed. */
  function getFailureStatus() {
    const { code } = connection.state;
    return formatStatus(code === "ready" ? "failed" : code);
  }

  /**
   * Returns the pinned folders to which `headers` may be filed, without waiting for the host. Pins
   * obey the routes between accounts, so that one key cannot put work mail on a private server.
   * @param {MessageHeader[]} headers
   */
  async function getPins(headers) {
    const [{ pinnedFolders }, tree] = await Promise.all([settings, folders.getTree()]);
    const { pinKeys } = await keyLabels.getKeyLabels();
    const { currentFolder, sourceAccounts } = getSource(headers);
    /** @type {Pin[]} */
    const pins = [];
    for (const [slot, folderId] of pinnedFolders.entries()) {
      const folder = tree.get(folderId);
      const label = getLabelsForTree(tree).get(folderId);
      const isTarget = folder?.fileable && folder.role !== "trash" && folderId !== currentFolder;
      if (label && isTarget && client.isRouteAllowed(sourceAccounts, folder)) {
        pins.push({ ...label, slot, key: pinKeys[slot] });
      }
    }
    return pins;
  }

  /**
   * Returns the fields of a view model that depend on the host's reply.
   * @param {SuggestionReply | undefined} reply Undefined if the request failed.
   * @param {string} [currentFolder]
   * @returns {Promise<Pick<ViewModel, "suggestions" | "outcome" | "filedIn" | "status">>}
   */
  async function convertReply(reply, currentFolder = "") {
    if (!reply) {
      return { suggestions: [], status: getFailureStatus() };
    }
    const [{ pinnedFolders }, tree] = await Promise.all([settings, folders.getTree()]);
    const labels = getLabelsForTree(tree);
    const isInSuggestibleFolder = tree.get(currentFolder)?.isSuggestible;
    const filedIn = isInSuggestibleFolder ? labels.get(currentFolder)?.label : undefined;
    let candidates = createSuggestionViews(reply.suggestions, labels);
    let outcome = createOutcomeView(reply.outcome);
    // Filed mail is offered only targets that are more probable than its folder and are not weak.
    // A pinned folder, such as Waiting, is temporary, so its mail is treated as unfiled.
    if (filedIn && !pinnedFolders.includes(currentFolder)) {
      const isImprovement = (/** @type {SuggestionView} */ { probability, weak }) =>
        probability > reply.currentFolderProbability && !weak;
      candidates = candidates.filter(isImprovement);
      outcome = outcome && isImprovement(outcome) ? outcome : undefined;
    }
    let status = null;
    if (candidates.length === 0 && !outcome && !filedIn) {
      status = reply.empty ? formatEmptyModelStatus(sync.getStatus()) : formatStatus("none");
    }
    return { suggestions: candidates, outcome, filedIn, status };
  }

  /**
   * Returns a view model without suggestions. It does not wait for the host.
   * @param {MessageHeader[]} headers
   * @returns {Promise<ViewModel>}
   */
  async function getFallbackViewModel(headers) {
    const { suggestionKeys } = await keyLabels.getKeyLabels();
    const noSuggestions = { suggestions: [], suggestionKeys };
    if (headers.some(({ folder }) => !folder)) {
      const status = formatStatus("external");
      return { ...noSuggestions, pins: [], status, isFileable: false, isHidden: false };
    }
    const [pins, { hiddenBarFolders }] = await Promise.all([getPins(headers), settings]);
    const isHidden = hiddenBarFolders.includes(getSource(headers).currentFolder ?? "");
    return { ...noSuggestions, pins, status: null, isFileable: true, isHidden };
  }

  return {
    onSettingsChanged,
    getFolderLabels,
    getFailureStatus,
    getPins,
    getFallbackViewModel,

    /**
     * If the host is unavailable, the result has a `status` instead of suggestions.
     * @param {MessageHeader[]} headers
     * @returns {Promise<ViewModel>}
     */
    async getViewModel(headers) {
      if (headers.some(({ folder }) => !folder)) {
        return getFallbackViewModel(headers);
      }
      const reply = await cache.suggestForSelection(headers).catch(() => undefined);
      const [fallback, converted] = await Promise.all([
        getFallbackViewModel(headers),
        convertReply(reply, getSource(headers).currentFolder),
      ]);
      return { ...fallback, ...converted };
    },

    /** @param {Draft} draft */
    async getDraftViewModel(draft) {
      return convertReply(await cache.suggestForDraft(draft).catch(() => undefined));
    },

    /**
     * Ranks folders for each message separately. Rejects if the host is unavailable.
     * @param {MessageHeader[]} headers
     * @param {Parameters<SuggestionCache["suggestForEach"]>[1]} options
     * @returns {Promise<Prediction[]>}
     */
    async predictEach(headers, options) {
      const results = await cache.suggestForEach(headers, options);
      const labels = await getFolderLabels();
      return results.map(({ mail, suggestions, outcome }) => ({
        mail,
        suggestions: createSuggestionViews(suggestions, labels),
        outcome: createOutcomeView(outcome),
        isBodyMissing: options.readBodies && !mail.raw && !mail.large,
        isLarge: Boolean(mail.large),
      }));
    },

    /**
     * Computing reasons costs more than ranking, so they are requested separately and on demand.
     * @param {MessageHeader} header
     * @param {string} [similarFolderId] A folder that a search for misfiled mail has proposed. The
     *   ranker may have no reason for it, as when a split has only begun.
     * @returns {Promise<Record<string, string[]>>} Sentences by folder id, "trash" or "archive".
     */
    async getReasons(header, similarFolderId) {
      const options = { count: EXPLAINED_FOLDER_COUNT, explain: true };
      const reply = await cache.suggestForSelection([header], options).catch(() => undefined);
      /** @type {Record<string, string[]>} */
      const sentencesById = {};
      for (const { folder, reasons } of reply?.suggestions ?? []) {
        sentencesById[folder] = formatReasons(reasons ?? []);
      }
      if (similarFolderId) {
        const suggestion = reply?.suggestions.find(({ folder }) => folder === similarFolderId);
        sentencesById[similarFolderId] = formatMisfiledReasons(suggestion?.reasons ?? []);
      }
      if (reply?.outcome) {
        const { kind, reasons } = reply.outcome;
        sentencesById[kind] = formatReasons(reasons ?? [], kind);
      }
      return sentencesById;
    },
  };
}

/**
 * Omits a suggestion whose folder no longer exists.
 * @param {Suggestion[]} suggestions
 * @param {Map<string, FolderLabel>} labels
 * @returns {SuggestionView[]}
 */
function createSuggestionViews(suggestions, labels) {
  return suggestions.flatMap((suggestion) => {
    const label = labels.get(suggestion.folder);
    return label ? [createSuggestionView(label, suggestion)] : [];
  });
}

/** @param {OutcomeSuggestion | null | undefined} outcome */
function createOutcomeView(outcome) {
  if (!outcome) {
    return undefined;
  }
  return createSuggestionView(createOutcomeLabel(outcome.kind), outcome);
}

/**
 * @param {FolderLabel} label
 * @param {Suggestion | OutcomeSuggestion} suggestion
 * @returns {SuggestionView}
 */
function createSuggestionView(label, { probability, weak, confident }) {
  const probabilityText =
    probability < MIN_DISPLAYED_PROBABILITY
      ? `<${formatPercent(MIN_DISPLAYED_PROBABILITY)}`
      : formatPercent(Math.min(probability, MAX_DISPLAYED_PROBABILITY));
  return { ...label, probability, probabilityText, weak, confident };
}
