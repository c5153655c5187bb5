/**
 * Downloads the bodies of remote messages, which are first learned from their envelopes. Each
 * account has its own worker, which runs beside the scheduler's tasks.
 */

import { Backoff } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { isConnectionError } from "../host/port.js";
import { fetchMail } from "../mailbox/messages.js";
import { Backlog } from "./backlog.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Mail } from "../host/protocol.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { BacklogEntry } from "./backlog.js"
 * @import { Flags, FlagStore } from "./flags.js"
 * @import { FolderState } from "./folder-state.js"
 * @import { TrainingClient } from "./training-client.js"
 *
 * @typedef {ReturnType<typeof createBodyBackfill>} BodyBackfill
 *
 * @typedef {object} AccountState
 * @property {Flags} flags "offline" means that its reads are served from offline copies.
 * @property {Set<FolderState>} folders Those that have a backlog.
 * @property {number} maxFreeReadMs A read that takes no longer is not charged to the budget.
 * @property {number} streak Consecutive free reads or, if negative, consecutive slow reads.
 * @property {Backoff} backoff
 * @property {number} [retryTimer] Set while the account backs off after a failure.
 * @property {boolean} isRunning
 */

/**
 * Thunderbird does not say which messages it has offline copies of, so reads are timed: no server
 * answers within 8 ms. A small account is soon read completely, so its limit is higher.
 */
const LOCAL_READ_LIMITS = [
  { maxMessageCount: 100, maxDurationMs: Infinity },
  { maxMessageCount: 1_000, maxDurationMs: 60 },
  { maxMessageCount: Infinity, maxDurationMs: 8 },
];
/**
 * On a slow or busy computer every API call takes longer. The limit therefore grows by a multiple of
 * the time that looking up the header took, up to `maxLimitMs`, which is below the round trip of a
 * slow link.
 */
const OVERHEAD_ALLOWANCE = { lookupCount: 4, maxLimitMs: 60 };
/** The consecutive free reads that set the "offline" flag, and the slow ones that clear it. */
const CONSECUTIVE_READ_THRESHOLDS = { free: 2, slow: 10 };
const BATCH_LIMIT = { messageCount: 16, durationMs: 1_000 };
const RETRY_DELAY = { initialMs: 1_000, maxMs: 900_000 };

/**
 * @param {object} dependencies
 * @param {FlagStore} dependencies.flagStore
 * @param {FolderTree} dependencies.folders
 * @param {HostClient} dependencies.host
 * @param {TrainingClient} dependencies.trainingClient
 */
export function createBodyBackfill({ flagStore, folders, host, trainingClient }) {
  /** An account's worker has stopped. */
  const onStopped = new Emitter();
  /** A worker that learned bodies has stopped, or a folder has no more bodies to download. */
  const onProgress = new Emitter();
  /** @type {Map<string, AccountState>} */
  const accounts = new Map();
  /** Aborted while the backfill is suspended. */
  let controller = new AbortController();

  /** @param {string} accountId */
  function getAccount(accountId) {
    let account = accounts.get(accountId);
    if (!account) {
      account = {
        flags: flagStore.getFlags(accountId),
        folders: new Set(),
        maxFreeReadMs: 0,
        streak: 0,
        backoff: new Backoff(RETRY_DELAY),
        isRunning: false,
      };
      accounts.set(accountId, account);
    }
    return account;
  }

  /** @param {AccountState} account */
  function canDownload(account) {
    return !account.retryTimer && !controller.signal.aborted;
  }

  /**
   * @param {AccountState} account
   * @param {FolderState} state
   */
  function removeBacklog(account, state) {
    account.folders.delete(state);
    state.backlog = undefined;
    if (state.isBacklogCurrent && state.flags.has("shallow")) {
      state.flags.set("shallow", false);
      onProgress.emit();
    }
  }

  /** @param {AccountState} account */
  async function runWorker(account) {
    if (account.isRunning || !canDownload(account)) {
      return;
    }
    const states = [...account.folders];
    if (!states.some(({ backlog }) => backlog?.hasNext(areReadsLocal(account)))) {
      states.forEach((state) => removeBacklog(account, state));
      return;
    }
    account.isRunning = true;
    let changedCount = 0;
    try {
      // A folder too small for any download goes last, when the others have shown what reads cost.
      states.sort((a, b) => (b.backlog?.length ?? 0) - (a.backlog?.length ?? 0));
      for (const state of states) {
        while (state.backlog && canDownload(account)) {
          changedCount += await learnBatch(account, state, state.backlog);
        }
      }
    } catch (error) {
      console.error(error);
      backOff(account);
    }
    account.isRunning = false;
    // A listing may have added a backlog meanwhile.
    runWorker(account);
    if (changedCount > 0) {
      onProgress.emit();
    }
    onStopped.emit();
  }

  /**
   * Reads one batch of bodies and sends it.
   * @param {AccountState} account
   * @param {FolderState} state
   * @param {Backlog} backlog
   * @returns {Promise<number>} The number of messages that the host has updated.
   */
  async function learnBatch(account, state, backlog) {
    const isSynced = (await folders.getTree()).get(state.id)?.isSynced;
    const batch = isSynced ? await readBatch(account, backlog) : new Map();
    let changedCount = 0;
    try {
      if (batch.size > 0) {
        ({ changedCount } = await host.backfillBodies({ mails: [...batch.values()] }));
      }
    } catch (error) {
      if (!isConnectionError(error)) {
        throw error;
      }
      batch.keys().forEach((entry) => backlog.retryLater(entry));
      backOff(account);
      return 0;
    }
    const isExhausted = !isSynced || !backlog.hasNext(areReadsLocal(account));
    if (isExhausted && state.backlog === backlog) {
      removeBacklog(account, state);
    }
    if (changedCount > 0) {
      trainingClient.onModelChanged.emit();
    }
    return changedCount;
  }

  /**
   * @param {AccountState} account
   * @param {Backlog} backlog
   */
  async function readBatch(account, backlog) {
    /** @type {Map<BacklogEntry, Mail>} */
    const batch = new Map();
    const { signal } = controller;
    const deadline = Date.now() + BATCH_LIMIT.durationMs;
    while (batch.size < BATCH_LIMIT.messageCount && Date.now() < deadline) {
      const isStopped = account.retryTimer || signal.aborted;
      const entry = isStopped ? undefined : backlog.takeNext(areReadsLocal(account));
      if (!entry) {
        break;
      }
      const mail = await readBody(account, backlog, entry, signal);
      if (mail) {
        batch.set(entry, mail);
      }
    }
    return batch;
  }

  /**
   * @param {AccountState} account
   * @param {Backlog} backlog
   * @param {BacklogEntry} entry
   * @param {AbortSignal} signal
   * @returns {Promise<Mail | undefined>} Undefined if the message is gone, too large or not read.
   */
  async function readBody(account, backlog, entry, signal) {
    const lookupStartTime = Date.now();
    const header = await messenger.messages.get(entry.id).catch(() => undefined);
    const lookupMs = Date.now() - lookupStartTime;
    if (!header) {
      return undefined;
    }
    const { mail, durationMs } = await fetchMail(header, "background", signal);
    if (mail.large) {
      return undefined;
    }
    if (durationMs === undefined) {
      backlog.restore(entry);
      return undefined;
    }
    if (!mail.raw) {
      backOff(account);
      if (navigator.onLine) {
        backlog.retryLater(entry);
      } else {
        backlog.restore(entry);
      }
      return undefined;
    }
    trainingClient.statistics.readCount++;
    account.backoff.reset();
    const { lookupCount, maxLimitMs } = OVERHEAD_ALLOWANCE;
    const raisedLimitMs = Math.min(account.maxFreeReadMs + lookupCount * lookupMs, maxLimitMs);
    const wasFree = durationMs <= Math.max(account.maxFreeReadMs, raisedLimitMs);
    if (!wasFree) {
      backlog.deductFromBudget(entry);
    }
    recordReadCost(account, wasFree);
    return mail;
  }

  /** @param {AccountState} account */
  function backOff(account) {
    clearTimeout(account.retryTimer);
    account.retryTimer = setTimeout(() => endBackoff(account), account.backoff.takeDelayMs());
  }

  /** @param {AccountState} account */
  function endBackoff(account) {
    clearTimeout(account.retryTimer);
    account.retryTimer = undefined;
    runWorker(account);
  }

  return {
    onStopped,
    onProgress,

    isRunning: () => accounts.values().some(({ isRunning }) => isRunning),

    /**
     * Records that a folder has learned envelopes outside a listing. Its next listing finds them.
     * @param {FolderState} state
     */
    markBodiesMissing(state) {
      state.flags.set("shallow", true);
      state.isBacklogCurrent = false;
    },

    /**
     * Replaces a folder's backlog. Downloads start at the next `resume`.
     * @param {FolderState} state
     * @param {string} accountId
     * @param {BacklogEntry[]} listing All messages of the folder.
     * @param {number} accountMessageCount
     */
    setListing(state, accountId, listing, accountMessageCount) {
      const account = getAccount(accountId);
      const limit = LOCAL_READ_LIMITS.find((each) => accountMessageCount <= each.maxMessageCount);
      account.maxFreeReadMs = limit?.maxDurationMs ?? 0;
      state.backlog = new Backlog(listing);
      state.isBacklogCurrent = true;
      if (state.backlog.length > 0) {
        account.folders.add(state);
        state.flags.set("shallow", true);
      } else {
        removeBacklog(account, state);
      }
    },

    /** Starts no further download, because listings come first or the scan is paused. */
    suspend() {
      controller.abort();
    },

    resume() {
      if (controller.signal.aborted) {
        controller = new AbortController();
      }
      accounts.forEach((account) => runWorker(account));
    },

    /** Ends the backoff of every account, for use when the network is back. */
    retryNow() {
      accounts.forEach((account) => endBackoff(account));
    },
  };
}

/** @param {AccountState} account */
function areReadsLocal(account) {
  return account.maxFreeReadMs === Infinity || account.flags.has("offline");
}

/**
 * Updates the account's streak, and its "offline" flag once the streak is decisive.
 * @param {AccountState} account
 * @param {boolean} wasFree
 */
function recordReadCost(account, wasFree) {
  account.streak = wasFree ? Math.max(account.streak, 0) + 1 : Math.min(account.streak, 0) - 1;
  const isDecisive =
    account.streak >= CONSECUTIVE_READ_THRESHOLDS.free ||
    -account.streak >= CONSECUTIVE_READ_THRESHOLDS.slow;
  // Without a limit every read is free, which says nothing about offline copies.
  if (isDecisive && account.maxFreeReadMs < Infinity) {
    account.flags.set("offline", wasFree);
  }
}
