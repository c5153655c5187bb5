/** Sends messages to the host in batches: envelopes first, then the bodies that it asks for. */

import { splitIntoChunks } from "../../shared/arrays.js";
import { Emitter } from "../../shared/emitter.js";
import { isConnectionError } from "../host/port.js";
import { fetchMail, getHeadersOnlyMail } from "../mailbox/messages.js";

/**
 * @import { Mail } from "../host/protocol.js"
 *
 * @typedef {messenger.messages.MessageHeader} Header
 * @typedef {ReturnType<typeof createTrainingClient>} TrainingClient
 * @typedef {{missingBodyIndexes: number[], changedCount: number}} BatchReply
 * @typedef {(mails: Mail[], headers: Header[]) => Promise<BatchReply>} SendBatch
 */

/** Thunderbird's window is blocked while it builds a page, for about a millisecond a message. */
export const MESSAGES_PER_PAGE = 50;
/** Small batches keep the port free for suggestions. */
const BATCH_SIZE = { envelopes: 50, bodies: 16 };
/** A batch that has crashed the host this often is sent without bodies, so that the scan ends. */
const MAX_CRASH_COUNT = 3;

export function createTrainingClient() {
  /** What the host has learned has changed, so earlier suggestions may be stale. */
  const onModelChanged = new Emitter();
  /** `readCount` is the number of bodies that sync has read since the add-on started. */
  const statistics = { readCount: 0 };
  /** @type {Map<number, number>} Host crash count per batch, keyed by its first message's id. */
  const crashCounts = new Map();

  /**
   * @param {Header[]} headers
   * @param {SendBatch} sendBatch Makes the request.
   * @param {{readBodies: boolean}} options Without `readBodies`, only envelopes are sent.
   * @returns {Promise<Header[]>} The messages whose bodies the host still lacks.
   */
  async function sendMessages(headers, sendBatch, { readBodies }) {
    const withoutBody = [];
    for (const envelopeBatch of splitIntoChunks(headers, BATCH_SIZE.envelopes)) {
      const requested = await sendMails(
        envelopeBatch,
        envelopeBatch.map(getHeadersOnlyMail),
        sendBatch,
      );
      for (const bodyBatch of splitIntoChunks(requested, BATCH_SIZE.bodies)) {
        withoutBody.push(...(readBodies ? await sendBodies(bodyBatch, sendBatch) : bodyBatch));
      }
    }
    return withoutBody;
  }

  /**
   * @param {Header[]} headers
   * @param {SendBatch} sendBatch
   */
  async function sendBodies(headers, sendBatch) {
    const batchKey = headers[0].id;
    const crashCount = crashCounts.get(batchKey) ?? 0;
    if (crashCount >= MAX_CRASH_COUNT) {
      const envelopes = headers.map((header) => ({ ...getHeadersOnlyMail(header), large: true }));
      return sendMails(headers, envelopes, sendBatch);
    }
    const results = await Promise.all(headers.map((header) => fetchMail(header, "interactive")));
    statistics.readCount += headers.length;
    const mails = results.map(({ mail }) => mail);
    try {
      return await sendMails(headers, mails, sendBatch);
    } catch (error) {
      if (isConnectionError(error) && error.code === "dead") {
        crashCounts.set(batchKey, crashCount + 1);
      }
      throw error;
    }
  }

  /**
   * @param {Header[]} headers
   * @param {Mail[]} mails One for each of `headers`.
   * @param {SendBatch} sendBatch
   */
  async function sendMails(headers, mails, sendBatch) {
    const { missingBodyIndexes, changedCount } = await sendBatch(mails, headers);
    if (changedCount > 0) {
      onModelChanged.emit();
    }
    return missingBodyIndexes.map((index) => headers[index]);
  }

  return { onModelChanged, statistics, sendMessages };
}
