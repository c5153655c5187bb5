/**
 * Decides whether two headers describe the same message, and finds a message in a folder.
 *
 * A numeric message id is valid only until the message moves, and names another message after a
 * restart. A listed size can be an estimate, and changes with compaction and repair. A message is
 * therefore identified by its Message-ID, date, author and subject. Size and flags only choose
 * among several matches. Every search rejects if the folder cannot be listed.
 */

/** @import { Envelope } from "../host/protocol.js" */
import { collectMessages, getHighestListedId } from "../../shared/message-pages.js";
import { getEnvelope } from "./messages.js";

/** @typedef {messenger.messages.MessageHeader} MessageHeader */

/** Listing a message costs ten times as much as skipping it, so few dates get a query each. */
const MAX_SEPARATE_QUERIES = 8;
const SESSION_START_MS = Date.now();

/**
 * Returns a key that a message keeps through moves, if its headers are well-formed. It contains
 * mail text, so it must not be stored.
 * @param {MessageHeader} header
 */
export function getFingerprint(header) {
  return formatFingerprint(getEnvelope(header));
}

/**
 * Returns the SHA-256 hash of a message's fingerprint, which is safe to store.
 * @param {Envelope} envelope
 */
export async function computeDigest(envelope) {
  const bytes = new TextEncoder().encode(formatFingerprint(envelope));
  const hash = await crypto.subtle.digest("SHA-256", bytes);
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}

/**
 * Stored digests depend on this format.
 * @param {Envelope} envelope
 */
function formatFingerprint({ messageId, date, author, subject }) {
  return [isGeneratedMessageId(messageId) ? "" : messageId, date, author, subject].join("\n");
}

/**
 * Thunderbird replaces a missing Message-ID with a hash of headers that differ between stores.
 * @param {string} messageId
 */
function isGeneratedMessageId(messageId) {
  return !messageId || messageId.startsWith("md5:");
}

/**
 * Returns the Message-ID, or "" if Thunderbird has generated it.
 * @param {MessageHeader} header
 */
export function getRealMessageId({ headerMessageId }) {
  return isGeneratedMessageId(headerMessageId) ? "" : headerMessageId;
}

/** @param {MessageHeader} header */
export function getDateInSeconds({ date }) {
  return Math.floor(new Date(date).getTime() / 1000) || 0;
}

/**
 * IMAP and disk list a subject without its "Re:" prefix, and Exchange can keep it.
 * @param {MessageHeader} header
 */
function getBaseSubject({ subject = "" }) {
  return subject.replace(/^(\s*re:)+/i, "").trim();
}

/**
 * Compares addresses only, as stores format the display name differently. Without a From header,
 * some stores list the Sender header and others no author.
 * @param {MessageHeader} first
 * @param {MessageHeader} second
 */
function hasCompatibleAuthor(first, second) {
  const [firstAddress, secondAddress] = [first, second].map(({ author = "" }) => {
    const address = /<([^<>]*)>\s*$/.exec(author)?.[1] ?? author;
    return address.includes("@") ? address.trim().toLowerCase() : "";
  });
  return !firstAddress || !secondAddress || firstAddress === secondAddress;
}

/**
 * @param {MessageHeader} first
 * @param {MessageHeader} second
 */
export function isSameMessage(first, second) {
  return (
    getRealMessageId(first) === getRealMessageId(second) &&
    getDateInSeconds(first) === getDateInSeconds(second) &&
    getBaseSubject(first) === getBaseSubject(second) &&
    hasCompatibleAuthor(first, second)
  );
}

/**
 * @param {MessageHeader} first
 * @param {MessageHeader} second
 */
export function hasSameFlags(first, second) {
  return (
    first.read === second.read &&
    first.flagged === second.flagged &&
    first.tags.toSorted().join() === second.tags.toSorted().join()
  );
}

/**
 * Sorts the matches of a message so that the likeliest comes first: by the distance to its size,
 * then by equal flags, then newest first.
 * @param {MessageHeader[]} matches
 * @param {MessageHeader} header
 */
export function sortBySimilarity(matches, header) {
  return matches.toSorted(
    (a, b) =>
      Math.abs(a.size - header.size) - Math.abs(b.size - header.size) ||
      Number(hasSameFlags(b, header)) - Number(hasSameFlags(a, header)) ||
      b.id - a.id,
  );
}

/**
 * Returns an id that is lower than that of any message that Thunderbird lists from now on for the
 * first time, and at least as high as the ids of `headers` and of all messages listed so far.
 * @param {MessageHeader[]} headers
 */
export function getIdWatermark(headers) {
  return headers.reduce((highest, { id }) => Math.max(highest, id), getHighestListedId());
}

/**
 * Returns the current state of `header`, or null if its id no longer names that message.
 * @param {MessageHeader} header
 */
export async function refreshHeader(header) {
  const current = await messenger.messages.get(header.id).catch(() => null);
  if (!current || current.folder?.id !== header.folder?.id) {
    return null;
  }
  // Thunderbird replaces the subject of an encrypted message when it first displays it.
  return isSameMessage(current, { ...header, subject: current.subject }) ? current : null;
}

/**
 * Returns, for each of `headers`, the messages in a folder that match it, newest first.
 * @param {string} folderId
 * @param {MessageHeader[]} headers
 */
export async function findMatches(folderId, headers) {
  const listed = await queryByDates(folderId, headers.map(getDateInSeconds));
  const listedByDate = Map.groupBy(listed, getDateInSeconds);
  return headers.map((header) => {
    const candidates = listedByDate.get(getDateInSeconds(header)) ?? [];
    return candidates.filter((candidate) => isSameMessage(candidate, header));
  });
}

/**
 * Like `findMatches`, for messages that one server lists in several folders. One without a usable
 * Date header has another date in each, and is found if there are at most `MAX_SEPARATE_QUERIES`
 * headers. All queries start at once, so they see the same state of the folder.
 * @param {string} folderId
 * @param {MessageHeader[]} headers
 */
export async function findMatchesWithAnyDate(folderId, headers) {
  const separateHeaders = headers.length <= MAX_SEPARATE_QUERIES ? headers : [];
  const [matchLists, redatedMatchLists] = await Promise.all([
    findMatches(folderId, headers),
    Promise.all(separateHeaders.map((header) => findRedatedMatches(folderId, header))),
  ]);
  return matchLists.map((matches, index) =>
    matches.length > 0 ? matches : (redatedMatchLists[index] ?? []),
  );
}

/**
 * Like `findMatches`, for messages that were stored as a date in seconds and a digest.
 * @param {string | undefined} folderId If undefined, all folders are searched.
 * @param {{date: number, digest: string}[]} references
 */
export async function findByDigest(folderId, references) {
  const dates = references.map(({ date }) => date);
  const listed = await queryByDates(folderId, dates);
  const digests = await Promise.all(listed.map((header) => computeDigest(getEnvelope(header))));
  const listedByDigest = Map.groupBy(listed, (_, index) => digests[index]);
  return references.map(({ digest }) => listedByDigest.get(digest) ?? []);
}

/**
 * Returns a key that two messages share if `findPossibleCopies` could confuse their copies.
 * @param {MessageHeader} header
 */
export function getCopySearchKey(header) {
  return getRealMessageId(header) || getBaseSubject(header);
}

/**
 * Returns the messages in a folder that may be copies of a message from another store, newest
 * first. Dates are ignored, because Thunderbird dates a message without a usable Date header by
 * the time at which it indexed it. The caller must compare the content of a result for which
 * `isSameMessage` is false.
 * @param {string} folderId
 * @param {MessageHeader} header
 */
export async function findPossibleCopies(folderId, header) {
  const headerMessageId = getRealMessageId(header);
  if (headerMessageId) {
    return runQueries(folderId, [{ headerMessageId }]);
  }
  // A server can add a Message-ID to an upload, so that of a candidate is not compared.
  const subject = getBaseSubject(header);
  const listed = await runQueries(folderId, [subject ? { subject } : {}]);
  return listed.filter(
    (candidate) => getBaseSubject(candidate) === subject && hasCompatibleAuthor(candidate, header),
  );
}

/**
 * Finds the current header of each message in a folder. No two results are the same.
 *
 * Thunderbird assigns ids in ascending order. A match whose id is not above the sought header's
 * was listed while that header was valid, so it is a duplicate and is never returned.
 *
 * @param {string} folderId
 * @param {MessageHeader[]} headers
 * @param {object} [options]
 * @param {number} [options.afterId] Replaces the header's id in that rule. See `getIdWatermark`.
 * @param {boolean} [options.requireSameSize] For headers that were listed in this folder moments
 *   ago, whose size cannot have changed.
 * @returns {Promise<(MessageHeader | undefined)[]>} Undefined for a message that is not there.
 */
export async function locateMessages(folderId, headers, { afterId, requireSameSize } = {}) {
  const results = await Promise.all(
    headers.map(async (header) =>
      header.folder?.id === folderId ? ((await refreshHeader(header)) ?? undefined) : undefined,
    ),
  );
  const assignedIds = new Set(results.map((result) => result?.id));
  const missingIndexes = [...results.keys()].filter((index) => !results[index]);
  const missingHeaders = missingIndexes.map((index) => headers[index]);
  const matchLists = await findMatches(folderId, missingHeaders);

  for (const [position, header] of missingHeaders.entries()) {
    const isEligible = (/** @type {MessageHeader} */ { id, size }) =>
      id > (afterId ?? header.id) &&
      !assignedIds.has(id) &&
      (!requireSameSize || size === header.size);
    let matches = matchLists[position].filter(isEligible);
    if (matches.length === 0 && missingHeaders.length <= MAX_SEPARATE_QUERIES) {
      const fromDate = new Date(SESSION_START_MS - 1000);
      matches = (await findRedatedMatches(folderId, header, { fromDate })).filter(isEligible);
    }
    const [best] = sortBySimilarity(matches, header);
    results[missingIndexes[position]] = best;
    assignedIds.add(best?.id);
  }
  return results;
}

/**
 * Finds a message without a usable Date header that Thunderbird has indexed again, and has therefore
 * given a new date. All else must be equal, including the size.
 * @param {string} folderId
 * @param {MessageHeader} header
 * @param {{fromDate?: Date}} [dateRange] When it was indexed again.
 */
async function findRedatedMatches(folderId, header, dateRange = {}) {
  const { headerMessageId, size } = header;
  const listed = await runQueries(folderId, [{ headerMessageId, ...dateRange }]);
  return listed.filter(
    (candidate) =>
      candidate.size === size && isSameMessage({ ...candidate, date: header.date }, header),
  );
}

/**
 * Returns at least the messages that have one of `dates`, newest first.
 * @param {string | undefined} folderId
 * @param {number[]} dates In seconds.
 */
export function queryByDates(folderId, dates) {
  const sortedDates = [...new Set(dates)].sort((a, b) => a - b);
  const ranges =
    sortedDates.length > MAX_SEPARATE_QUERIES
      ? [[sortedDates[0], sortedDates[sortedDates.length - 1]]]
      : sortedDates.map((date) => [date, date]);
  const queries = ranges.map(([first, last]) => ({
    fromDate: new Date((first - 1) * 1000),
    toDate: new Date((last + 1) * 1000),
  }));
  return runQueries(folderId, queries);
}

/**
 * Returns the distinct results of `queries`, by descending id, which is newest first.
 * @param {string | undefined} folderId
 * @param {object[]} queries The arguments of `messages.query`, without the folder.
 */
async function runQueries(folderId, queries) {
  const resultLists = await Promise.all(
    queries.map((query) => collectMessages(messenger.messages.query({ ...query, folderId }))),
  );
  const headersById = new Map(resultLists.flat().map((header) => [header.id, header]));
  if (folderId && queries.length > 0 && headersById.size === 0) {
    // A query on a local folder without an index returns nothing, whereas this call rejects.
    await messenger.folders.getFolderInfo(folderId);
  }
  return [...headersById.values()].sort((a, b) => b.id - a.id);
}
