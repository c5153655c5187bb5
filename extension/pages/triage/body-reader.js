/** Sends message bodies to the host in the background, so that later groupings are more accurate. */

/** @import { BodySummary } from "../../background/ui/triage.js" */
/** @import { MessageHeader } from "./plan.js" */

const BATCH_SIZE = 10;
/** While Thunderbird reads one batch, the host parses another. */
const WORKER_COUNT = 3;

export class BodyReader {
  /** @type {Map<number, BodySummary>} By message id. */
  bodies = new Map();
  /** The number of messages that have been read since the reader was last idle. */
  doneCount = 0;
  #readBodies;
  #onProgress;
  /** @type {Map<number, MessageHeader>} By message id, in the order of reading. */
  #queue = new Map();
  #inFlightCount = 0;
  #workerCount = 0;
  /** @type {Promise<unknown>} */
  #pause = Promise.resolve();

  /**
   * @param {(headers: MessageHeader[]) => Promise<BodySummary[] | undefined>} readBodies Resolves
   *   with undefined if the read failed or was cancelled.
   * @param {() => void} onProgress Is called after each batch, and when the reader becomes idle.
   */
  constructor(readBodies, onProgress) {
    this.#readBodies = readBodies;
    this.#onProgress = onProgress;
  }

  get isBusy() {
    return this.#workerCount > 0;
  }

  get totalCount() {
    return this.doneCount + this.#inFlightCount + this.#queue.size;
  }

  /** @param {MessageHeader[]} headers In the order in which to read them. */
  enqueueMessages(headers) {
    if (!this.isBusy) {
      this.doneCount = 0;
    }
    for (const header of headers) {
      this.#queue.set(header.id, header);
    }
    while (this.#queue.size > 0 && this.#workerCount < WORKER_COUNT) {
      this.#runWorker();
    }
  }

  /** @param {number[]} messageIds */
  removeMessages(messageIds) {
    for (const messageId of messageIds) {
      this.#queue.delete(messageId);
      this.bodies.delete(messageId);
    }
  }

  /** @param {Promise<unknown>} promise No batch starts until it has resolved. */
  pauseUntil(promise) {
    this.#pause = Promise.all([this.#pause, promise]);
  }

  clearQueue() {
    this.#queue.clear();
  }

  async #runWorker() {
    this.#workerCount++;
    for (;;) {
      await this.#pause;
      const batch = [...this.#queue.values().take(BATCH_SIZE)];
      if (batch.length === 0) {
        break;
      }
      for (const { id } of batch) {
        this.#queue.delete(id);
      }
      this.#inFlightCount += batch.length;
      const bodies = (await this.#readBodies(batch)) ?? [];
      for (const [index, body] of bodies.entries()) {
        this.bodies.set(batch[index].id, body);
      }
      this.#inFlightCount -= batch.length;
      this.doneCount += batch.length;
      this.#onProgress();
    }
    this.#workerCount--;
    if (!this.isBusy) {
      this.#onProgress();
    }
  }
}
