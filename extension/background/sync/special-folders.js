/** Selects the mail to learn from a Trash, an archive or an Inbox: the newest, as it can be huge. */

import { SPECIAL_FOLDER_SCAN_LIMIT } from "../../shared/host-constants.js";
import { iteratePages } from "../../shared/message-pages.js";
import { DAY_MS } from "../../shared/units.js";

/**
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @typedef {messenger.messages.MessageHeader} Header
 */

/** The age ranges to query. Thunderbird skips a message by date far faster than it lists one. */
const MAX_AGES_IN_DAYS = [14, 60, 240, 1_000, Infinity];

/**
 * Returns up to `SPECIAL_FOLDER_SCAN_LIMIT` of `headers`, newest first, without junk.
 * @param {Header[]} headers
 */
export function selectNewest(headers) {
  return headers
    .filter(({ junk }) => !junk)
    .sort((a, b) => +b.date - +a.date)
    .slice(0, SPECIAL_FOLDER_SCAN_LIMIT);
}

/**
 * Returns `selectNewest` of a folder's messages, without listing all of a large folder.
 * @param {{folderId: string}} query
 * @param {number} messageCount The folder's count.
 * @param {() => void} throwIfInterrupted
 */
export async function listNewest(query, messageCount, throwIfInterrupted) {
  const maxAges = messageCount > SPECIAL_FOLDER_SCAN_LIMIT ? MAX_AGES_IN_DAYS : [Infinity];
  /** @type {Header[]} */
  let newest = [];
  let upperBound = {};
  for (const maxAge of maxAges) {
    const startTime = Date.now() - maxAge * DAY_MS;
    const lowerBound = maxAge < Infinity ? { fromDate: new Date(startTime) } : {};
    const list = messenger.messages.query({ ...query, ...lowerBound, ...upperBound });
    for await (const page of iteratePages(list)) {
      throwIfInterrupted();
      newest = selectNewest([...newest, ...page]);
    }
    if (newest.length === SPECIAL_FOLDER_SCAN_LIMIT) {
      break;
    }
    upperBound = { toDate: new Date(startTime - 1) };
  }
  return newest;
}

/**
 * Returns the ids of the year and month folders of archives that are too old to learn, because the
 * later ones of their account already hold `SPECIAL_FOLDER_SCAN_LIMIT` messages.
 * @param {Folder[]} folders
 * @param {(folderId: string) => number} getMessageCount
 */
export function findOutdatedArchives(folders, getMessageCount) {
  const newestFirst = folders
    .filter(({ role, names }) => role === "archive" && /^\d{4}/.test(names.at(-1) ?? ""))
    .sort((a, b) => b.id.localeCompare(a.id));
  /** @type {Map<string, number>} */
  const laterCountsByAccount = new Map();
  /** @type {Set<string>} */
  const outdatedIds = new Set();
  for (const { id, accountId } of newestFirst) {
    const laterCount = laterCountsByAccount.get(accountId) ?? 0;
    if (laterCount >= SPECIAL_FOLDER_SCAN_LIMIT) {
      outdatedIds.add(id);
    }
    laterCountsByAccount.set(accountId, laterCount + getMessageCount(id));
  }
  return outdatedIds;
}
