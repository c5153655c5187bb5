/**
 * Schedules downloads of messages from servers. They share a connection with the user's own
 * reading, and a download that has started cannot be cancelled. Each account therefore runs one
 * download at a time, and a request that is aborted while it is queued never starts.
 */

import { withTimeout } from "../../shared/async.js";

/**
 * The priorities, highest first, each with the time that it waits after a message was selected.
 * The user is waiting for an "interactive" download, and may soon need a "prefetch" one.
 */
const SELECTION_DELAY_MS = { interactive: 400, prefetch: 400, background: 2_000 };
/**
 * `getRaw` never settles if its connection drops. Thunderbird itself rejects it after 20 s without
 * data. The expected transfer time is added to this timeout.
 */
const DOWNLOAD_TIMEOUT_MS = 21_000;
const MIN_BYTES_PER_MS = 20;
/**
 * After a dropped connection, downloads of the interrupted message hang. An interactive request
 * starts beside a download that has exceeded its expected transfer time by this much.
 */
const STALL_THRESHOLD_MS = 2_000;
/** A download that fails after more than this time means that the server is unreachable. */
const UNREACHABLE_THRESHOLD_MS = 10_000;

/**
 * @typedef {messenger.messages.MessageHeader} Header
 * @typedef {keyof typeof SELECTION_DELAY_MS} Priority
 *
 * @typedef {object} DownloadResult
 * @property {string} [raw] Missing if the download failed or never started.
 * @property {number} [durationMs] Missing if the download never started.
 *
 * @typedef {object} DownloadRequest
 * @property {Header} header
 * @property {Priority} priority
 * @property {(result: DownloadResult | Promise<DownloadResult>) => void} resolve
 *
 * @typedef {{folderId: string | undefined}} FolderBlock
 *
 * @typedef {object} AccountQueue
 * @property {Set<DownloadRequest>} queued In order of arrival.
 * @property {Map<number, Promise<DownloadResult>>} running By message id.
 * @property {Set<FolderBlock>} blocks
 * @property {FolderBlock} [latestBlock] It stays here after it has ended.
 * @property {number} overdueAt The time at which the latest download becomes overdue.
 * @property {number} [timer] Calls `#dispatch` when the next request may start.
 */

export class DownloadQueue {
  #readRaw;
  /** @type {Map<string | undefined, AccountQueue>} By account id. */
  #accountQueues = new Map();
  /** @type {number | undefined} */
  #selectedMessageId;
  #selectedAt = -Infinity;

  /** @param {(header: Header) => Promise<string>} readRaw Downloads one message. */
  constructor(readRaw) {
    this.#readRaw = readRaw;
  }

  /**
   * Thunderbird downloads the selected message anyway, so requests for it start immediately. All
   * other requests are delayed by `SELECTION_DELAY_MS`.
   * @param {Header} header
   */
  setSelectedMessage(header) {
    if (header.id === this.#selectedMessageId) {
      return;
    }
    this.#selectedMessageId = header.id;
    this.#selectedAt = Date.now();
    for (const queue of this.#accountQueues.values()) {
      this.#dispatch(queue);
    }
  }

  getMsSinceSelection() {
    return Date.now() - this.#selectedAt;
  }

  /**
   * Starts no download in the folder of `header` while Thunderbird downloads that message itself.
   * A download in that folder that fails meanwhile is repeated once.
   * @param {Header} header
   * @param {Promise<unknown>} ownDownload Settles when Thunderbird's download has ended.
   */
  async blockFolderUntil(header, ownDownload) {
    const queue = this.#getAccountQueue(header.folder?.accountId);
    const block = { folderId: header.folder?.id };
    queue.blocks.add(block);
    queue.latestBlock = block;
    await withTimeout(DOWNLOAD_TIMEOUT_MS + getTransferMs(header), ownDownload).catch(() => {});
    queue.blocks.delete(block);
    this.#dispatch(queue);
  }

  /**
   * Queues a download. The result never rejects.
   * @param {Header} header
   * @param {Priority} priority
   * @param {AbortSignal} [signal] Cancels the request if it has not started.
   * @returns {Promise<DownloadResult>}
   */
  async download(header, priority, signal) {
    const queue = this.#getAccountQueue(header.folder?.accountId);
    const blockBefore = queue.latestBlock;
    const result = await this.#enqueue(queue, header, priority, signal);
    const hasFailed = !result.raw && result.durationMs !== undefined;
    const wasInterrupted =
      queue.latestBlock !== blockBefore && queue.latestBlock?.folderId === header.folder?.id;
    return hasFailed && wasInterrupted ? this.#enqueue(queue, header, priority, signal) : result;
  }

  /**
   * @param {AccountQueue} queue
   * @param {Header} header
   * @param {Priority} priority
   * @param {AbortSignal} [signal]
   * @returns {Promise<DownloadResult>}
   */
  #enqueue(queue, header, priority, signal) {
    if (signal?.aborted) {
      return Promise.resolve({});
    }
    /** @type {PromiseWithResolvers<DownloadResult>} */
    const { promise, resolve } = Promise.withResolvers();
    const request = { header, priority, resolve };
    const cancelRequest = () => {
      if (queue.queued.delete(request)) {
        resolve({});
      }
    };
    queue.queued.add(request);
    signal?.addEventListener("abort", cancelRequest);
    this.#dispatch(queue);
    return promise.finally(() => signal?.removeEventListener("abort", cancelRequest));
  }

  /** @param {string | undefined} accountId */
  #getAccountQueue(accountId) {
    let queue = this.#accountQueues.get(accountId);
    if (!queue) {
      queue = { queued: new Set(), running: new Map(), blocks: new Set(), overdueAt: 0 };
      this.#accountQueues.set(accountId, queue);
    }
    return queue;
  }

  /**
   * Starts the requests that may start now, and sets a timer for the next one.
   * @param {AccountQueue} queue
   */
  #dispatch(queue) {
    clearTimeout(queue.timer);
    for (const request of listUnblockedRequests(queue)) {
      const messageId = request.header.id;
      if (messageId === this.#selectedMessageId || queue.running.has(messageId)) {
        this.#startRequest(queue, request);
      }
    }
    const request = findNextRequest(queue);
    if (!request) {
      return;
    }
    const selectionDelayEnd = this.#selectedAt + SELECTION_DELAY_MS[request.priority];
    const connectionFreeAt = queue.running.size > 0 ? queue.overdueAt : 0;
    const delayMs = Math.max(selectionDelayEnd, connectionFreeAt) - Date.now();
    if (delayMs > 0) {
      queue.timer = setTimeout(() => this.#dispatch(queue), delayMs);
    } else {
      this.#startRequest(queue, request);
      this.#dispatch(queue);
    }
  }

  /**
   * Requests for the same message share one download.
   * @param {AccountQueue} queue
   * @param {DownloadRequest} request
   */
  #startRequest(queue, request) {
    const { header } = request;
    const result = queue.running.get(header.id) ?? this.#runDownload(queue, header);
    queue.running.set(header.id, result);
    queue.queued.delete(request);
    request.resolve(result);
  }

  /**
   * @param {AccountQueue} queue
   * @param {Header} header
   * @returns {Promise<DownloadResult>}
   */
  async #runDownload(queue, header) {
    const startedAt = Date.now();
    const transferMs = getTransferMs(header);
    queue.overdueAt = startedAt + STALL_THRESHOLD_MS + transferMs;
    const timeoutMs = DOWNLOAD_TIMEOUT_MS + transferMs;
    const raw = await withTimeout(timeoutMs, this.#readRaw(header)).catch(() => undefined);
    const durationMs = Date.now() - startedAt;
    queue.running.delete(header.id);
    if (!raw && durationMs > UNREACHABLE_THRESHOLD_MS) {
      for (const request of queue.queued) {
        request.resolve({});
      }
      queue.queued.clear();
    }
    this.#dispatch(queue);
    return { raw, durationMs };
  }
}

/** @param {Header} header */
function getTransferMs(header) {
  return header.size / MIN_BYTES_PER_MS;
}

/** @param {AccountQueue} queue */
function listUnblockedRequests({ queued, blocks }) {
  const blockedFolderIds = new Set(blocks.values().map(({ folderId }) => folderId));
  return [...queued].filter(({ header }) => !blockedFolderIds.has(header.folder?.id));
}

/**
 * Returns the oldest request of the highest priority. While a download is running, only
 * interactive requests are considered.
 * @param {AccountQueue} queue
 */
function findNextRequest(queue) {
  const requests = listUnblockedRequests(queue);
  const priorities = queue.running.size > 0 ? ["interactive"] : Object.keys(SELECTION_DELAY_MS);
  for (const priority of priorities) {
    const request = requests.find((candidate) => candidate.priority === priority);
    if (request) {
      return request;
    }
  }
  return undefined;
}
