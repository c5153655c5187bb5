/**
 * Everything that sync knows about a folder, in one record for each folder.
 *
 * Four flags of a folder are stored by the host:
 * - "emptied": Thunderbird was seen to empty it, so an empty listing is true.
 * - "unloaded": it has learned mail that Thunderbird does not list, as after the loss of its index.
 * - "shallow": it has messages that were learned from envelopes, and whose bodies are still to come.
 * - "untagged": the tag scan has yet to send its untagged mail.
 */

import { Backoff } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";

/**
 * @import { FolderCount } from "../mailbox/folder-loader.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { Backlog } from "./backlog.js"
 * @import { Flags, FlagStore } from "./flags.js"
 */

const RETRY_DELAY = { initialMs: 1_000, maxMs: 900_000 };
/** A folder with up to this many messages is listed in negligible time. */
const MAX_TINY_FOLDER_SIZE = 200;

export class FolderState {
  /** @type {Folder | undefined} As of the last reconciliation. Undefined if it is not synced. */
  folder;
  hasSubfolders = false;

  /** @type {number | undefined} Thunderbird's count. Undefined until the folder is counted. */
  messageCount;
  /** The host's count, as of the time when the folder was last counted. */
  learnedCount = 0;
  /**
   * @type {number | undefined} By how much `messageCount` exceeds the host's count although the
   *   folder is in sync, for example through duplicates. Undefined until the folder is listed.
   */
  surplusCount;
  /** The part of the surplus that was not listed: mail marked as deleted, or not yet downloaded. */
  unlistedCount = 0;
  /** @type {number | undefined} Filed messages left to learn. Undefined if no listing is due. */
  remainingCount;

  /**
   * @type {"count" | "list" | undefined} What the next reconciliation does. With "count", it lists
   *   the folder only if Thunderbird's count and the host's differ.
   */
  request;
  isBeingListed = false;
  /** Whether the folder may have changed since its last listing began. */
  isDirty = false;
  /** Whether the periodic pass that is in progress has yet to list it. */
  isPeriodicListingDue = false;
  /** Whether Thunderbird cannot supply its mail now. */
  isWaiting = false;

  /** Whether Thunderbird is known to have listed mail in it. */
  isLoaded = false;
  /** Whether its count has been above zero since the add-on started. */
  hadMail = false;
  /** Whether a message has entered or left it since the add-on started. */
  hadTraffic = false;
  /** Whether Thunderbird has reported its deletion since the add-on started. */
  wasDeleted = false;

  /** @type {Backlog | undefined} The bodies to download. */
  backlog;
  /** Whether `backlog` covers every message of the folder that lacks its body. */
  isBacklogCurrent = false;

  #onRequested;
  #retryBackoff = new Backoff(RETRY_DELAY);
  /** @type {number | undefined} */
  #retryTimer;

  /**
   * @param {string} id
   * @param {Flags} flags
   * @param {Emitter} onRequested Emitted when `request` is set.
   */
  constructor(id, flags, onRequested) {
    this.id = id;
    this.flags = flags;
    this.#onRequested = onRequested;
  }

  isTiny() {
    return (this.messageCount ?? 0) <= MAX_TINY_FOLDER_SIZE;
  }

  /**
   * Whether the folder is listed whenever it may differ. A large Inbox, Trash or archive changes
   * constantly and need not be exact, so it is left to events and the periodic pass.
   */
  requiresExactSync() {
    return Boolean(this.folder?.isSuggestible) || this.isTiny();
  }

  requestCount() {
    this.request ??= "count";
    this.#onRequested.emit();
  }

  requestListing() {
    this.request = "list";
    this.#onRequested.emit();
  }

  /** @param {{needsListing?: boolean}} [options] Whether equal counts would prove nothing. */
  markChanged({ needsListing = false } = {}) {
    this.isDirty = true;
    if (needsListing && this.requiresExactSync()) {
      this.requestListing();
    } else {
      this.requestCount();
    }
  }

  /**
   * Call this after the host has forgotten a message of the folder. A listing in progress may have
   * learned it again, or the folder may hold a duplicate of it.
   */
  handleMessageRemoved() {
    this.markChanged({ needsListing: this.isBeingListed || Boolean(this.surplusCount) });
  }

  /** @param {number} messageCount The count in Thunderbird's event. */
  handleCountChanged(messageCount) {
    if (messageCount === 0 && this.hadTraffic && navigator.onLine) {
      this.flags.set("emptied", true);
    }
    // Thunderbird counts new mail on a server before it downloads the headers. The download then
    // changes the listing, and causes an event with the same count.
    const mayBeDownload = messageCount === this.messageCount || this.isTiny();
    this.markChanged({ needsListing: this.unlistedCount > 0 && mayBeDownload });
  }

  handleFolderDeleted() {
    this.wasDeleted = true;
    this.hadTraffic = false;
    this.isLoaded = false;
    this.flags.set("emptied", false);
  }

  markNonEmpty() {
    this.wasDeleted = false;
    this.flags.set("emptied", false);
  }

  /** Records that Thunderbird lists mail in the folder. */
  markLoaded() {
    this.markNonEmpty();
    this.isLoaded = true;
    this.flags.set("unloaded", false);
  }

  /**
   * Decides whether a folder that lists nothing is empty, and updates its flags. A remote folder
   * that Thunderbird has not loaded lists nothing too.
   * @param {FolderCount} count
   */
  detectEmpty({ total, opened }) {
    const hasLearned = this.learnedCount > 0;
    const isAllMarkedDeleted =
      total > 0 && this.isLoaded && navigator.onLine && !this.flags.has("unloaded");
    if (isAllMarkedDeleted) {
      this.flags.set("emptied", true);
    }
    // Thunderbird empties a Trash without an event for its messages, often while it quits.
    const isEmptyTrash = total === 0 && this.folder?.role === "trash";
    const isOpenedAndEmpty = total === 0 && opened && !hasLearned;
    if (!this.folder?.remote || this.flags.has("emptied") || isEmptyTrash || isOpenedAndEmpty) {
      return true;
    }
    if (hasLearned && (total === 0 || !this.isLoaded)) {
      this.flags.set("unloaded", true);
    }
    return false;
  }

  /**
   * Whether nothing suggests that the folder holds anything but subfolders. To an add-on, an empty
   * remote folder looks like one that was never loaded, and parents are commonly empty.
   */
  isLikelyEmptyParent() {
    const isRemoteParent = this.hasSubfolders && Boolean(this.folder?.remote);
    return isRemoteParent && !this.messageCount && this.learnedCount === 0;
  }

  /** Requests a listing after a delay that doubles with each call. */
  scheduleRetry() {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = setTimeout(() => this.requestListing(), this.#retryBackoff.takeDelayMs());
  }

  cancelRetry() {
    clearTimeout(this.#retryTimer);
    this.#retryBackoff.reset();
  }

  /** Clears the counts of a folder that is gone or excluded. */
  stopSyncing() {
    this.folder = undefined;
    this.messageCount = undefined;
    this.surplusCount = undefined;
    this.unlistedCount = 0;
    this.remainingCount = undefined;
    this.request = undefined;
    this.isPeriodicListingDue = false;
    this.isWaiting = false;
    this.cancelRetry();
  }
}

/** The `FolderState` of every folder, created on first use. */
export class FolderStates {
  /** A folder's `request` was set. */
  onRequested = new Emitter();
  /** @type {Map<string, FolderState>} */
  #statesById = new Map();
  #flagStore;

  /** @param {FlagStore} flagStore */
  constructor(flagStore) {
    this.#flagStore = flagStore;
  }

  /** @param {string} folderId */
  get(folderId) {
    let state = this.#statesById.get(folderId);
    if (!state) {
      state = new FolderState(folderId, this.#flagStore.getFlags(folderId), this.onRequested);
      this.#statesById.set(folderId, state);
    }
    return state;
  }

  /** Returns the states of the folders that were synced at the last `applyTree`. */
  listSynced() {
    return [...this.#statesById.values()].filter((state) => state.folder);
  }

  /**
   * Updates the states from the folder tree. A folder that is newly synced gets a count request.
   * @param {Map<string, Folder>} tree
   */
  applyTree(tree) {
    for (const state of this.#statesById.values()) {
      if (!tree.get(state.id)?.isSynced) {
        state.stopSyncing();
      }
    }
    const parentIds = new Set(tree.keys().map((id) => id.slice(0, id.lastIndexOf("/"))));
    for (const folder of tree.values().filter(({ isSynced }) => isSynced)) {
      const state = this.get(folder.id);
      if (!state.folder) {
        state.request ??= "count";
      }
      state.folder = folder;
      state.hasSubfolders = parentIds.has(folder.id);
    }
  }

  requestAllCounts() {
    for (const state of this.listSynced()) {
      state.request ??= "count";
    }
    this.onRequested.emit();
  }
}
