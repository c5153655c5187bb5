/**
 * Decides which queued moves start when, and applies the timeouts of waiting.
 *
 * Moves between the same two accounts form a queue, which runs one batch at a time. Queues that
 * share a server also take turns, because after a connection loss Thunderbird drops a request whose
 * folder another request has taken meanwhile (nsImapIncomingServer::RetryUrl). A stalled batch
 * releases its servers, so a server that hangs does not block other accounts.
 */

/** @import { Move } from "./move.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { getCopySearchKey, getRealMessageId } from "../mailbox/message-identity.js";
import { isAutomatic, isCrossAccount, isPending, wasSent } from "./move.js";

const TIMEOUT_CHECK_INTERVAL_MS = 500;
/** A move on a server that makes no progress for this long is stalled. */
const STALL_TIMEOUT_MS = 4_000;
/** A move is refused after it has waited this long behind a stalled batch. */
const QUEUE_TIMEOUT_MS = 30_000;
/** Is added for each message of that batch, as a server answers only when it has moved them all. */
const QUEUE_TIMEOUT_PER_MESSAGE_MS = 100;
/** An undo can stop a filing between batches, and originals leave only at the end of a batch. */
const MAX_BATCH_SIZE = { sameAccount: 1_000, crossAccount: 20 };

/**
 * Starts the moves that `tracker` queues.
 * @param {object} dependencies
 * @param {MoveTracker} dependencies.tracker
 * @param {(moves: Move[]) => Promise<void>} dependencies.executeBatch
 */
export function startScheduler({ tracker, executeBatch }) {
  /** @type {WeakMap<Move, Move[]>} */
  const currentBatches = new WeakMap();
  let isTimerSet = false;

  function startDueBatches() {
    const pendingMoves = tracker.getPendingMoves();
    const batches = selectBatches(sortByPriority(pendingMoves));
    tracker.markRunning(batches.flat());
    for (const batch of batches) {
      runBatch(batch);
    }
    if (pendingMoves.length > 0 && !isTimerSet) {
      isTimerSet = true;
      setTimeout(() => {
        isTimerSet = false;
        applyTimeouts();
        startDueBatches();
      }, TIMEOUT_CHECK_INTERVAL_MS);
    }
  }

  /**
   * Runs a batch, and ends each of its moves that an error or a timeout has left without a result.
   * @param {Move[]} batch
   */
  async function runBatch(batch) {
    for (const move of batch) {
      currentBatches.set(move, batch);
    }
    try {
      await executeBatch(batch);
    } catch (error) {
      console.warn("A batch of moves failed:", error);
    }
    // A move that was redirected to its archive folder is queued again, or is in another batch.
    const openMoves = batch.filter(
      (move) => isPending(move) && move.state !== "queued" && currentBatches.get(move) === batch,
    );
    tracker.fail(openMoves.filter(wasSent), "unconfirmed");
    tracker.fail(openMoves, "failed");
  }

  function applyTimeouts() {
    const pendingMoves = tracker.getPendingMoves();
    const getIdleMs = (/** @type {Move} */ move) => Date.now() - move.updatedAt;
    const stallingMoves = pendingMoves.filter(
      (move) =>
        move.state !== "queued" &&
        !move.isStalled &&
        getServerIds(move).length > 0 &&
        getIdleMs(move) >= STALL_TIMEOUT_MS,
    );
    tracker.markStalled(stallingMoves);

    for (const queue of Map.groupBy(pendingMoves, getQueueKey).values()) {
      const stalledMoves = queue.filter((move) => move.state === "running" && move.isStalled);
      const timeoutMs = QUEUE_TIMEOUT_MS + QUEUE_TIMEOUT_PER_MESSAGE_MS * stalledMoves.length;
      const isOverdue = (/** @type {Move} */ move) => getIdleMs(move) >= timeoutMs;
      if (stalledMoves.some(isOverdue)) {
        const overdueMoves = queue.filter((move) => move.state === "queued" && isOverdue(move));
        tracker.fail(overdueMoves, "unreachable");
      }
    }
  }

  tracker.onChanged.addListener(startDueBatches);
}

/**
 * Puts the queued moves of rules behind all others, except those that an undo is waiting for.
 * @param {Move[]} pendingMoves In the order in which they were requested.
 */
function sortByPriority(pendingMoves) {
  const isDeferrable = (/** @type {Move} */ move) =>
    isAutomatic(move) && move.state === "queued" && !move.nextMove;
  return pendingMoves.toSorted((a, b) => Number(isDeferrable(a)) - Number(isDeferrable(b)));
}

/**
 * Returns the batches that may start now, at most one for each queue.
 * @param {Move[]} pendingMoves By descending priority.
 */
function selectBatches(pendingMoves) {
  const busyQueueKeys = new Set();
  const serverLocks = new ServerLocks();
  for (const move of pendingMoves) {
    if (move.state === "running") {
      busyQueueKeys.add(getQueueKey(move));
    }
    const wasSentRecently = Date.now() - (move.sentAt ?? -Infinity) < STALL_TIMEOUT_MS;
    if (move.state !== "queued" && (!move.isStalled || wasSentRecently)) {
      serverLocks.request(move);
    }
  }

  /** @type {Map<string, Move[]>} */
  const batchesByQueueKey = new Map();
  const earlierConflictKeys = new Set();
  for (const move of pendingMoves) {
    const queueKey = getQueueKey(move);
    let isBlocked = busyQueueKeys.has(queueKey);
    for (const key of getConflictKeys(move)) {
      isBlocked ||= earlierConflictKeys.has(key);
      earlierConflictKeys.add(key);
    }
    if (move.state !== "queued" || isBlocked) {
      continue;
    }
    const batch = batchesByQueueKey.get(queueKey);
    if (batch && canJoinBatch(move, batch)) {
      batch.push(move);
    } else if (!batch && serverLocks.request(move)) {
      batchesByQueueKey.set(queueKey, [move]);
    }
  }
  return [...batchesByQueueKey.values()];
}

/**
 * Returns keys that `move` shares with the moves that must end before it starts.
 *
 * A message waits for its own earlier moves, and for those of its duplicates, which Thunderbird's
 * reports do not distinguish. On a server it also waits for any message with the same Message-ID
 * that goes to the same folder. Thunderbird keeps the properties of an arriving message by that id
 * (nsImapMailDatabase::UpdatePendingAttributes), and would list one of the two messages twice.
 * @param {Move} move
 */
function getConflictKeys({ fingerprint, header, to }) {
  const messageId = getRealMessageId(header);
  return to.isRemote && messageId ? [fingerprint, `${to.id} ${messageId}`] : [fingerprint];
}

/**
 * @param {Move} move
 * @param {Move[]} batch
 */
function canJoinBatch(move, batch) {
  const [first] = batch;
  const isSameRequest =
    move.filing === first.filing &&
    move.from.id === first.from.id &&
    move.to.id === first.to.id &&
    move.isReturn === first.isReturn &&
    move.undoOf?.isMerged === first.undoOf?.isMerged &&
    move.undoOf?.isCopy === first.undoOf?.isCopy;
  if (!isSameRequest) {
    return false;
  }
  if (!isCrossAccount(move)) {
    return batch.length < MAX_BATCH_SIZE.sameAccount;
  }
  return (
    batch.length < MAX_BATCH_SIZE.crossAccount &&
    batch.every(({ header }) => getCopySearchKey(header) !== getCopySearchKey(move.header))
  );
}

/** @param {Move} move */
function getQueueKey({ from, to }) {
  return `${from.accountId} ${to.accountId}`;
}

/**
 * Returns the ids of those of the move's two accounts that have a server.
 * @param {Move} move
 */
function getServerIds({ from, to }) {
  return [from, to].filter(({ isRemote }) => isRemote).map(({ accountId }) => accountId);
}

/** Grants each server to the first queue that requests it. */
class ServerLocks {
  /** @type {Map<string, Set<string>>} */
  #queueKeysByServerId = new Map();

  /**
   * @param {Move} move
   * @returns {boolean} Whether no other queue has requested one of the move's servers.
   */
  request(move) {
    let isGranted = true;
    for (const serverId of getServerIds(move)) {
      const queueKeys = this.#queueKeysByServerId.get(serverId) ?? new Set();
      queueKeys.add(getQueueKey(move));
      this.#queueKeysByServerId.set(serverId, queueKeys);
      isGranted &&= queueKeys.size === 1;
    }
    return isGranted;
  }
}
