/**
 * Keeps the model equal to the mailbox. Events are applied at once (incremental.js), and background
 * tasks repair what they miss (scheduler.js). See docs/sync.md.
 */

import { addSettingsListener, loadSettings } from "../../shared/settings.js";
import { createBodyBackfill } from "./body-backfill.js";
import { createFlagStore } from "./flags.js";
import { createFolderLister } from "./folder-listing.js";
import { FolderStates } from "./folder-state.js";
import { createIncrementalSync } from "./incremental.js";
import { startPeriodicReconciliation } from "./periodic-reconcile.js";
import { createReconciler } from "./reconcile.js";
import { createReplay } from "./replay.js";
import { Scheduler } from "./scheduler.js";
import { dropStaleFolders } from "./stale-folders.js";
import { StatusTracker } from "./status.js";
import { createTagScanner } from "./tag-scan.js";
import { createTrainingClient } from "./training-client.js";
import { createUserDeletionDetector } from "./user-deletions.js";

/**
 * @import { Emitter } from "../../shared/emitter.js"
 * @import { HostFeature } from "../host/index.js"
 * @import { Mailbox } from "../mailbox/index.js"
 * @import { Move } from "../moves/move.js"
 *
 * @typedef {ReturnType<typeof createSyncFeature>} Sync
 *
 * @typedef {object} MoveSource
 * @property {Emitter<Move[]>} onStarted
 * @property {Emitter<Move[]>} onChanged
 * @property {() => Set<string>} getBusyFolderIds The folders whose counts are about to change.
 * @property {(header: messenger.messages.MessageHeader) => boolean} isDeletionCausedByMove
 */

/** @param {{host: HostFeature, mailbox: Mailbox, moves: MoveSource}} dependencies */
export function createSyncFeature({ host: { client: host, connection, outbox }, mailbox, moves }) {
  const { events, folders, loader, selection } = mailbox;
  const scheduler = new Scheduler();
  const flagStore = createFlagStore({ host, outbox });
  const states = new FolderStates(flagStore);
  const status = new StatusTracker(states);
  const trainingClient = createTrainingClient();
  const backfill = createBodyBackfill({ flagStore, folders, host, trainingClient });
  const shared = { backfill, folders, host, scheduler, states, status, trainingClient };
  const incremental = createIncrementalSync({ ...shared, connection });
  const tagScanner = createTagScanner(shared);
  const lister = createFolderLister({ ...shared, tagScanner });
  const reconciler = createReconciler({ ...shared, flagStore, incremental, lister, moves });
  const replay = createReplay(shared);
  const userDeletions = createUserDeletionDetector({ moves, selection });
  const { onModelChanged } = trainingClient;

  function scheduleAllTasks() {
    states.requestAllCounts();
    scheduler.schedule("replay");
    scheduler.schedule("dropFolders");
    scheduler.schedule("scanTags");
  }

  async function dropFolders() {
    if (await dropStaleFolders({ folders, host, incremental, states })) {
      onModelChanged.emit();
      scheduler.schedule("replay");
      await reconciler.refreshLearnedCounts();
    }
  }

  /** @param {boolean} isPaused */
  function setPaused(isPaused) {
    status.isPaused = isPaused;
    status.scheduleNotification();
    // The reconciliation resumes the backfill unless the scan is paused.
    backfill.suspend();
    scheduler.schedule("reconcile");
  }

  function listWaitingStates() {
    return states.listSynced().filter((state) => state.isWaiting);
  }

  /**
   * Thunderbird has no event for a folder that starts to accept mail, such as a parent that the
   * server first listed as unselectable. The cached tree would then keep it out of sync.
   * @param {string} folderId A folder whose count has changed.
   */
  async function checkCapabilities(folderId) {
    const folder = (await folders.getTree()).get(folderId);
    if (folder && !folder.fileable) {
      const capabilities = await messenger.folders.getFolderCapabilities(folderId).catch(() => {});
      if (capabilities?.canAddMessages) {
        folders.invalidate();
      }
    }
  }

  async function waitUntilIdle() {
    await Promise.all([incremental.waitUntilApplied(), outbox.waitUntilEmpty()]);
    while (!scheduler.isIdle() || backfill.isRunning()) {
      await scheduler.onIdle.waitForEvent();
    }
  }

  states.onRequested.addListener(() => scheduler.schedule("reconcile"));
  scheduler.onTaskFailed.addListener(() => states.requestAllCounts());
  backfill.onProgress.addListener(() => scheduler.schedule("replay"));
  backfill.onStopped.addListener(() => scheduler.wake());
  replay.onFinished.addListener(() => onModelChanged.emit());

  connection.onChanged.addListener(() => {
    // A host that has restarted may have lost its store.
    if (connection.state.code === "ready") {
      scheduleAllTasks();
    }
  });
  folders.onChanged.addListener(() => {
    reconciler.reloadTree().catch(() => {});
    scheduler.schedule("reconcile");
    scheduler.schedule("dropFolders");
  });
  moves.onStarted.addListener(incremental.handleMovesStarted);
  moves.onChanged.addListener((changedMoves) => {
    incremental.handleMovesChanged(changedMoves);
    // A request is deferred while its folder has moves in progress.
    if (states.listSynced().some((state) => state.request)) {
      scheduler.schedule("reconcile");
    }
  });

  events.onTraffic.addListener((headers) => {
    for (const { folder } of headers) {
      states.get(folder?.id ?? "").hadTraffic = true;
    }
  });
  events.onDeleting.addListener(({ headers }) => {
    incremental.handleMessagesDeleted(headers, userDeletions.isUserDeletion(headers));
  });
  events.onFolderRenamed.addListener(incremental.handleFolderRenamed);
  events.onFolderDeleted.addListener((folderId) => states.get(folderId).handleFolderDeleted());
  events.onFolderCountChanged.addListener(({ folderId, messageCount }) => {
    states.get(folderId).handleCountChanged(messageCount);
    checkCapabilities(folderId);
  });
  events.onFolderOpened.addListener((folderId) => {
    const state = states.get(folderId);
    if (state.isWaiting) {
      state.requestListing();
    }
  });
  addEventListener("online", () => {
    backfill.retryNow();
    listWaitingStates().forEach((state) => state.requestListing());
  });
  addSettingsListener(({ scanPaused }) => {
    if (scanPaused !== undefined) {
      setPaused(scanPaused);
    }
  });

  startPeriodicReconciliation({ scheduler, states });
  loadSettings().then(({ scanPaused }) => {
    setPaused(scanPaused);
    const tasks = {
      reconcile: reconciler.task,
      replay: replay.task,
      dropFolders: { run: dropFolders },
      scanTags: tagScanner.task,
    };
    scheduler.runForever(tasks, connection.waitUntilReady);
  });

  return {
    /** The result of `getStatus` has changed. */
    onStatusChanged: status.onChanged,
    /** What the host has learned has changed, so earlier suggestions may be stale. */
    onModelChanged,
    /** A replay has retrained the models, so predicted tags may be stale. */
    onTagModelChanged: replay.onFinished,
    onChangeSent: incremental.onChangeSent,

    getStatus: () => status.getStatus(),
    /** Returns the number of message bodies that sync has read since the add-on started. */
    getReadCount: () => trainingClient.statistics.readCount,
    /** Returns whether more of a folder's bodies are to be downloaded. */
    hasPendingBodies: (/** @type {string} */ folderId) => states.get(folderId).flags.has("shallow"),

    waitUntilChangesApplied: incremental.waitUntilApplied,
    /** Resolves when the host has every change so far, and no task or download can run. */
    waitUntilIdle,
    requestReplay: replay.requestReplay,

    /** Discards what was learned from the mailbox, and learns it again. Feedback is kept. */
    async relearn() {
      await host.clearStore();
      onModelChanged.emit();
      scheduleAllTasks();
    },

    /**
     * Lists folders whatever their counts.
     * @param {string[]} [folderIds] By default all folders, followed by every other task.
     */
    async reconcileFolders(folderIds) {
      if (!folderIds) {
        folders.invalidate();
        scheduleAllTasks();
      }
      for (const folderId of folderIds ?? (await folders.getTree()).keys()) {
        states.get(folderId).requestListing();
      }
    },

    /**
     * Has Thunderbird load the waiting folders, and learns them.
     * @returns {Promise<number>} The number of folders that still wait.
     */
    async fetchWaitingFolders() {
      const waitingStates = listWaitingStates();
      status.isFetching = true;
      status.scheduleNotification();
      await loader.loadFolders(waitingStates.flatMap(({ folder }) => folder ?? []));
      status.isFetching = false;
      status.scheduleNotification();
      waitingStates.forEach((state) => state.requestListing());
      await waitUntilIdle();
      return status.getStatus().waiting.length;
    },
  };
}
