/**
 * One reconciliation: compares Thunderbird's message counts with the host's, and lists the folders
 * that differ. The first scan, a resumed scan and a repair are all this procedure.
 */

import { sumNumbers } from "../../shared/arrays.js";
import { pollUntil, sleep } from "../../shared/async.js";
import { SPECIAL_FOLDER_SCAN_LIMIT } from "../../shared/host-constants.js";
import { isConnectionError } from "../host/port.js";
import { getFolderCount } from "../mailbox/folder-loader.js";
import { downloadQueue } from "../mailbox/messages.js";
import { InterruptedError } from "./scheduler.js";
import { findOutdatedArchives } from "./special-folders.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { FolderCount } from "../mailbox/folder-loader.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { BodyBackfill } from "./body-backfill.js"
 * @import { FlagStore } from "./flags.js"
 * @import { FolderLister, ListingJob } from "./folder-listing.js"
 * @import { FolderState, FolderStates } from "./folder-state.js"
 * @import { IncrementalSync } from "./incremental.js"
 * @import { Scheduler } from "./scheduler.js"
 * @import { StatusTracker } from "./status.js"
 *
 * @typedef {Pick<ListingJob, "state" | "folder" | "count">} CountedFolder
 */

/** While one folder waits for the host or a server, Thunderbird can read another. */
const CONCURRENT_FOLDER_COUNT = 3;
/** A folder with no more messages than this is learned completely as quickly as a sample of it. */
const MAX_UNSAMPLED_SIZE = { local: 20, remote: 200 };
/** Lets a burst of events end before a reconciliation begins. */
const DEBOUNCE_MS = 100;
/** Each filing changes two counts. Comparing them at once would delay the next message. */
const SELECTION_DELAY_MS = 500;
const MAX_DEBOUNCE_MS = 10_000;

/**
 * @param {object} dependencies
 * @param {BodyBackfill} dependencies.backfill
 * @param {FlagStore} dependencies.flagStore
 * @param {FolderTree} dependencies.folders
 * @param {HostClient} dependencies.host
 * @param {IncrementalSync} dependencies.incremental
 * @param {FolderLister} dependencies.lister
 * @param {{getBusyFolderIds: () => Set<string>}} dependencies.moves
 * @param {Scheduler} dependencies.scheduler
 * @param {FolderStates} dependencies.states
 * @param {StatusTracker} dependencies.status
 */
export function createReconciler(dependencies) {
  const { backfill, flagStore, folders, host, incremental, lister } = dependencies;
  const { moves, scheduler, states, status } = dependencies;
  /** @type {Map<string, Folder>} Updated during a run too, so that an exclusion interrupts it. */
  let tree = new Map();

  async function reloadTree() {
    tree = await folders.getClassifiedTree();
  }

  async function run() {
    backfill.suspend();
    scheduler.schedule("replay");
    await Promise.all([incremental.waitUntilApplied(), flagStore.load(), reloadTree()]);
    states.applyTree(tree);
    const jobs = createJobs(await countFolders(takeRequests()));
    status.isFirstScanRunning ||= jobs.some(isFirstListing);
    status.isStarting = false;
    status.scheduleNotification();

    await listFiledFolders(jobs.filter(({ folder }) => folder.isSuggestible));
    // A Trash or an archive skips mail that a folder or an Inbox holds too, so it comes last.
    const specialJobs = jobs.filter(({ folder }) => !folder.isSuggestible);
    await listFolders(specialJobs.filter(({ folder }) => folder.role === "inbox"));
    await listFolders(specialJobs.filter(({ folder }) => folder.role !== "inbox"));
    await refreshLearnedCounts();
    if (!status.isPaused) {
      backfill.resume();
    }
  }

  /** Clears and returns the requests, except those of folders that have moves in progress. */
  function takeRequests() {
    const busyFolderIds = moves.getBusyFolderIds();
    const requests = [];
    for (const state of states.listSynced()) {
      if (state.folder && state.request && !busyFolderIds.has(state.id)) {
        requests.push({ state, folder: state.folder, isForced: state.request === "list" });
        state.request = undefined;
      }
    }
    return requests;
  }

  /**
   * @param {ReturnType<typeof takeRequests>} requests
   * @returns {Promise<CountedFolder[]>} The folders to list.
   */
  async function countFolders(requests) {
    const learnedCounts = await refreshLearnedCounts();
    /** @type {CountedFolder[]} */
    const foldersToList = [];
    await forEachConcurrently(requests, async ({ state, folder, isForced }) => {
      const count = await getFolderCount(folder.id);
      const isFirstCount = state.messageCount === undefined;
      recordCount(state, count, learnedCounts.get(folder.id) ?? 0);
      if (count && !state.isWaiting && (isForced || needsListing(state, isFirstCount))) {
        state.remainingCount = Math.max(count.total - getExpectedCount(state), 0);
        foldersToList.push({ state, folder, count });
        return;
      }
      state.remainingCount = undefined;
      if (state.messageCount && state.learnedCount > 0) {
        state.markNonEmpty();
      }
    });
    return foldersToList;
  }

  /**
   * @param {FolderState} state
   * @param {FolderCount | undefined} count
   * @param {number} learnedCount
   */
  function recordCount(state, count, learnedCount) {
    const messageCount = count?.total ?? 0;
    state.messageCount = messageCount;
    state.learnedCount = learnedCount;
    state.isWaiting = !count || (messageCount === 0 && !state.detectEmpty(count));
    if (messageCount === 0) {
      return;
    }
    // A folder that was learned in an earlier run was listed in that run. Mail that is learned in
    // this run proves no such thing, since it can come from move events alone.
    if (status.isStarting && learnedCount > 0 && !state.flags.has("unloaded")) {
      state.isLoaded = true;
    }
    // A single message is the user's first filing in a new folder, and needs no tag scan.
    if (!state.hadMail && messageCount > 1 && state.folder?.isTagSource) {
      scheduler.schedule("scanTags");
    }
    state.hadMail = true;
  }

  /**
   * @param {CountedFolder[]} countedFolders
   * @returns {ListingJob[]}
   */
  function createJobs(countedFolders) {
    const getMessageCount = (/** @type {string} */ id) => states.get(id).messageCount ?? 0;
    const syncedFolders = states.listSynced().flatMap(({ folder }) => folder ?? []);
    const outdatedIds = findOutdatedArchives(syncedFolders, getMessageCount);
    /** @type {Map<string, number>} */
    const countsByAccount = new Map();
    for (const { id, accountId } of syncedFolders) {
      countsByAccount.set(accountId, (countsByAccount.get(accountId) ?? 0) + getMessageCount(id));
    }
    return countedFolders.map(({ state, folder, count }) => ({
      state,
      folder,
      count,
      accountMessageCount: countsByAccount.get(folder.accountId) ?? 0,
      isOutdated: outdatedIds.has(folder.id),
      newestAgeInDays: 0,
      throwIfInterrupted() {
        if (status.isPaused || !tree.get(folder.id)?.isSynced) {
          throw new InterruptedError(`The listing of ${folder.id} was interrupted`);
        }
      },
    }));
  }

  /**
   * With many folders to list, each new one first learns a sample, so that all can be suggested
   * early. Folders with recent mail are then listed first.
   * @param {ListingJob[]} jobs
   */
  async function listFiledFolders(jobs) {
    if (jobs.length > CONCURRENT_FOLDER_COUNT) {
      const newJobs = jobs.filter(({ state }) => state.learnedCount === 0);
      await forEachConcurrently(newJobs, (job) => {
        const isLarge =
          job.count.total > MAX_UNSAMPLED_SIZE[job.folder.remote ? "remote" : "local"];
        return runJob(job, isLarge ? lister.learnSample : lister.listFolder);
      });
    }
    const unfinishedJobs = jobs
      .filter(({ state }) => state.remainingCount !== undefined)
      .sort((a, b) => a.newestAgeInDays - b.newestAgeInDays || a.count.total - b.count.total);
    await listFolders(unfinishedJobs);
  }

  /** @param {ListingJob[]} jobs */
  function listFolders(jobs) {
    return forEachConcurrently(jobs, (job) => runJob(job, lister.listFolder));
  }

  /** Returns the host's message count by folder id, and updates the status from it. */
  async function refreshLearnedCounts() {
    const counts = await host.getFolderCounts();
    const filedCounts = counts.entries().filter(([id]) => tree.get(id)?.isSuggestible);
    status.learnedCount = sumNumbers(filedCounts.map(([, count]) => count));
    status.scheduleNotification();
    return counts;
  }

  async function debounce() {
    if (status.isStarting) {
      return;
    }
    await sleep(DEBOUNCE_MS);
    await pollUntil(() => downloadQueue.getMsSinceSelection() >= SELECTION_DELAY_MS, {
      timeoutMs: MAX_DEBOUNCE_MS,
      intervalMs: DEBOUNCE_MS,
    });
  }

  return {
    // A scan that starts paused still counts the folders once, so that it can show its progress.
    task: { run, debounce, canRun: () => status.isStarting || !status.isPaused },
    reloadTree,
    refreshLearnedCounts,
  };
}

/**
 * Returns the count that Thunderbird has if the folder is in sync.
 * @param {FolderState} state
 */
function getExpectedCount({ learnedCount, surplusCount = 0 }) {
  return learnedCount + surplusCount;
}

/**
 * @param {FolderState} state A folder that was just counted.
 * @param {boolean} isFirstCount
 */
function needsListing(state, isFirstCount) {
  const { messageCount = 0, learnedCount, flags } = state;
  const expectedCount = getExpectedCount(state);
  const lacksBacklog = flags.has("shallow") && !state.isBacklogCurrent;
  if ((lacksBacklog && (isFirstCount || state.isTiny())) || flags.has("unloaded")) {
    return true;
  }
  if (state.requiresExactSync()) {
    return messageCount !== expectedCount;
  }
  // A large special folder is listed at once only if it was cleared or has learned little.
  const learnableCount = Math.min(messageCount, SPECIAL_FOLDER_SCAN_LIMIT);
  return messageCount < learnedCount || learnableCount > 2 * expectedCount;
}

/** @param {ListingJob} job */
function isFirstListing({ state, count, isOutdated }) {
  const isNew = state.learnedCount === 0 && state.surplusCount === undefined;
  return isNew && count.total > 1 && !isOutdated;
}

/**
 * Runs `action`. If it fails, the folder waits and is retried with backoff.
 * @param {ListingJob} job
 * @param {(job: ListingJob) => Promise<boolean>} action Returns whether it succeeded.
 */
async function runJob(job, action) {
  const { state } = job;
  state.isBeingListed = true;
  try {
    job.throwIfInterrupted();
    if (await action(job)) {
      state.cancelRetry();
      return;
    }
  } catch (error) {
    if (error instanceof InterruptedError || isConnectionError(error)) {
      state.requestListing();
      return;
    }
    console.error(error);
  } finally {
    state.isBeingListed = false;
  }
  state.remainingCount = undefined;
  state.isWaiting = true;
  state.scheduleRetry();
}

/**
 * Calls `action` for each item in order, with up to `CONCURRENT_FOLDER_COUNT` calls in progress.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Promise<unknown>} action
 */
async function forEachConcurrently(items, action) {
  const sharedIterator = items.values();
  async function runWorker() {
    for (const item of sharedIterator) {
      await action(item);
    }
  }
  await Promise.all(Array.from({ length: CONCURRENT_FOLDER_COUNT }, runWorker));
}
