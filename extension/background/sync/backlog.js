/** The messages of one remote folder whose bodies are not learned yet, with a download budget. */

import { sumNumbers } from "../../shared/arrays.js";
import { MAX_READ_BYTES } from "../mailbox/messages.js";

/** The newest 30% of a folder's bodies give nearly the accuracy of all; see `bench bodies`. */
const BUDGET_SHARE = { messages: 0.3, bytes: 1 / 3 };
const MAX_BUDGET_MESSAGE_COUNT = 100;
/** What IMAP sends for a download in addition to the message. */
const OVERHEAD_BYTES = 300;
const MAX_ATTEMPT_COUNT = 3;

/**
 * @typedef {object} BacklogEntry Much smaller than a header, since a folder can have very many.
 * @property {number} id
 * @property {number} date
 * @property {number} size
 * @property {boolean} needsBody Whether only its envelope has been learned.
 * @property {number} [failureCount]
 */

export class Backlog {
  /** @type {BacklogEntry[]} The next one to download is last. */
  #entries;
  #messageBudget;
  #byteBudget;

  /** @param {BacklogEntry[]} listing All of the folder. Bodies that are learned count as spent. */
  constructor(listing) {
    const oldestFirst = listing.toSorted((a, b) => a.date - b.date);
    const learned = listing.filter(({ needsBody }) => !needsBody);
    this.#entries = oldestFirst.filter(isDownloadable);
    this.#messageBudget = Math.min(
      Math.round(BUDGET_SHARE.messages * listing.length) - learned.length,
      oldestFirst.slice(-MAX_BUDGET_MESSAGE_COUNT).filter(isDownloadable).length,
    );
    const spentBytes = sumSizes(learned) + OVERHEAD_BYTES * learned.length;
    this.#byteBudget = BUDGET_SHARE.bytes * sumSizes(listing) - spentBytes;
  }

  get length() {
    return this.#entries.length;
  }

  /** @param {boolean} isFree Whether reads cost nothing, so that the budget does not apply. */
  hasNext(isFree) {
    return this.#findNextIndex(isFree) >= 0;
  }

  /**
   * Removes and returns the newest entry that fits the budget.
   * @param {boolean} isFree
   */
  takeNext(isFree) {
    const index = this.#findNextIndex(isFree);
    return index < 0 ? undefined : this.#entries.splice(index, 1)[0];
  }

  /** @param {BacklogEntry} entry A message that had to be downloaded. */
  deductFromBudget({ size }) {
    this.#messageBudget--;
    this.#byteBudget -= size + OVERHEAD_BYTES;
  }

  /** @param {BacklogEntry} entry A message whose download never started. It is taken next. */
  restore(entry) {
    this.#entries.push(entry);
  }

  /** @param {BacklogEntry} entry A message that could not be read or learned. It is taken last. */
  retryLater(entry) {
    const failureCount = (entry.failureCount ?? 0) + 1;
    if (failureCount < MAX_ATTEMPT_COUNT) {
      this.#entries.unshift({ ...entry, failureCount });
    }
  }

  /** @param {boolean} isFree */
  #findNextIndex(isFree) {
    if (isFree) {
      return this.#entries.length - 1;
    }
    if (this.#messageBudget <= 0) {
      return -1;
    }
    return this.#entries.findLastIndex(({ size }) => size + OVERHEAD_BYTES <= this.#byteBudget);
  }
}

/** @param {BacklogEntry} entry */
function isDownloadable({ needsBody, size }) {
  return needsBody && size <= MAX_READ_BYTES.download;
}

/** @param {BacklogEntry[]} entries */
function sumSizes(entries) {
  return sumNumbers(entries.map(({ size }) => size));
}
