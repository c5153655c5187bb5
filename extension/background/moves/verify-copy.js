/** Reads a message completely, and verifies that a copy of it is complete. */

/** @import { ServerProfile } from "./server-profiles.js" */
import { pollUntil, sleep } from "../../shared/async.js";
import { isSameMessage } from "../mailbox/message-identity.js";
import { downloadQueue, readRawMessage } from "../mailbox/messages.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} MessageContent
 * @property {string} body The body, without what differs between stores.
 * @property {number} wireSize The size in bytes that an upload of the message has.
 * @property {boolean} hasRepeatedHeader Whether the start of the message occurs a second time.
 *
 * @typedef {object} Original The message that a copy was made from.
 * @property {MessageHeader} header
 * @property {ServerProfile} profile
 * @property {number} bodyLength
 * @property {number} wireSize
 *
 * @typedef {"complete" | "corrupt" | "different" | "unreadable"} CopyStatus A corrupt copy is a
 *   truncated or garbled form of the original. A different one is another message.
 */

const READ_RETRY_INTERVAL_MS = 2_000;
const READ_TIMEOUT_MS = 10_000;
const MIN_BYTES_PER_MS = 20;
/** A server can add header fields. A copy that has grown by more than either limit is read back. */
const MAX_GROWTH = { ratio: 0.5, bytes: 8_000 };
/** Thunderbird writes at least this much of a download in one piece. */
const MIN_CHUNK_BYTES = 4_000;
/** The lines that Thunderbird adds to the header of a message on disk. */
const LOCAL_HEADER_LINES = /^(X-Mozilla-\w+:|X-Account-Key:|X-UIDL:|From ).*\r?\n/gim;
/** An upload drops these lines from the body too, for example from an attached message. */
const LINES_DROPPED_BY_UPLOAD = /^(X-Mozilla-Status2?:|From - ).*\r?\n/gm;
/** The same lines, also with the quoting that an mbox file adds. */
const LINES_IGNORED_IN_BODY = /^(X-Mozilla-Status2?:|>*From - ).*\r?\n/gm;

/**
 * Reads a message, which also puts it into Thunderbird's cache. A copy that has to download never
 * ends if the connection drops, and blocks every later move to its target (nsMsgCopyService is not
 * notified of it). A copy from the cache cannot fail in that way. IMAP takes two reads: one that
 * finds half of the message in the cache removes that and stores nothing
 * (nsImapMockChannel::ReadFromCache2).
 *
 * Two downloads of one message, as after a connection loss, are written into the same offline copy
 * (nsImapMailFolder::ParseAdoptedMsgLine). That copy is too long, and has the header twice.
 *
 * @param {MessageHeader} header
 * @param {ServerProfile} profile That of the message's account.
 * @returns {Promise<MessageContent | "unreachable" | "damaged">}
 */
export async function readFullMessage(header, { reportsWireSize, needsSerialReads }) {
  const firstRaw = needsSerialReads
    ? (await downloadQueue.download(header, "interactive")).raw
    : await readWithRetry(header);
  const raw = reportsWireSize && firstRaw ? await readWithRetry(header) : firstRaw;
  if (raw === undefined) {
    return "unreachable";
  }
  const content = parseContent(raw);
  if (!reportsWireSize) {
    return content;
  }
  // Thunderbird corrects an estimated size once it has downloaded the whole message.
  const { size } = await messenger.messages.get(header.id).catch(() => header);
  if (computeWireSize(raw) < size) {
    // Two interrupted downloads do not end at the same byte, but two reads of a short copy do.
    return raw && raw === firstRaw ? "damaged" : "unreachable";
  }
  return content.hasRepeatedHeader && content.wireSize > size ? "damaged" : content;
}

/**
 * @param {MessageHeader} copyHeader
 * @param {ServerProfile} copyProfile That of the copy's account.
 * @param {Original} original
 * @returns {Promise<CopyStatus>}
 */
export async function verifyCopy(copyHeader, copyProfile, original) {
  const hasSameHeaders = isSameMessage(copyHeader, original.header);
  const growth = copyHeader.size - original.wireSize;
  const maxGrowth = Math.min(MAX_GROWTH.ratio * original.wireSize, MAX_GROWTH.bytes);
  if (hasSameHeaders && copyProfile.reportsWireSize && growth >= 0 && growth <= maxGrowth) {
    return "complete";
  }

  const copy = await readFullMessage(copyHeader, copyProfile);
  if (typeof copy === "string") {
    return copy === "damaged" ? "corrupt" : "unreadable";
  }
  const isLonger = copy.body.length > original.bodyLength;
  if (isLonger && copy.hasRepeatedHeader) {
    return "corrupt";
  }
  // A server that encodes a message anew can lengthen it, and list other header values.
  if (copy.body.length >= original.bodyLength && (hasSameHeaders || copyProfile.rewritesMessages)) {
    return "complete";
  }

  const originalContent = await readFullMessage(original.header, original.profile);
  if (typeof originalContent === "string") {
    return "unreadable";
  }
  if (copy.body === originalContent.body) {
    return "complete";
  }
  return originalContent.body.startsWith(copy.body) ? "corrupt" : "different";
}

/**
 * @param {string} raw
 * @returns {MessageContent}
 */
function parseContent(raw) {
  const bodyIndex = (/\n\r?\n|$/.exec(raw)?.index ?? 0) + 1;
  const header = raw.slice(0, bodyIndex).replace(LOCAL_HEADER_LINES, "");
  const body = raw.slice(bodyIndex);
  const firstChunk = header.slice(0, MIN_CHUNK_BYTES);
  return {
    // Line ends and the quoting of "From " differ between stores.
    body: body.replace(LINES_IGNORED_IN_BODY, "").replace(/[\s>]+/g, ""),
    wireSize: computeWireSize(header) + computeWireSize(body.replace(LINES_DROPPED_BY_UPLOAD, "")),
    hasRepeatedHeader: raw.replace(LOCAL_HEADER_LINES, "").includes(firstChunk, 1),
  };
}

/**
 * Returns the length that `text` has with CRLF line ends.
 * @param {string} text
 */
function computeWireSize(text) {
  return text.length + (text.match(/(?<!\r)\n/g)?.length ?? 0);
}

/**
 * A read whose connection drops never settles, so it is repeated. While the first read is alive,
 * the others wait for it without downloading, and Thunderbird rejects them after 20 s
 * (getOriginalMessage in ExtensionMessages.sys.mjs). So only a prompt rejection ends the attempt.
 * @param {MessageHeader} header
 * @returns {Promise<string | undefined>}
 */
async function readWithRetry(header) {
  /** @type {PromiseWithResolvers<string>} */
  const firstResult = Promise.withResolvers();
  const attemptRead = async () => {
    const reading = readRawMessage(header).then(firstResult.resolve);
    const raw = await Promise.race([firstResult.promise, reading, sleep(READ_RETRY_INTERVAL_MS)]);
    return typeof raw === "string" ? { raw } : undefined;
  };
  const timeoutMs = READ_TIMEOUT_MS + header.size / MIN_BYTES_PER_MS;
  const result = await pollUntil(attemptRead, { timeoutMs, wait: async () => {} }).catch(() => {});
  return result?.raw;
}
