/** The messages of one Inbox that a rule may yet file, and when to ask the host about each. */

/** @import { RuleDecision } from "../host/protocol.js" */
/** @import { UserActivity } from "./user-activity.js" */
import { sumNumbers } from "../../shared/arrays.js";
import { Emitter } from "../../shared/emitter.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} Candidate All times are in milliseconds since 1970.
 * @property {MessageHeader} header
 * @property {number} notBefore Thunderbird's filters, or a retry delay, end at this time.
 * @property {number} checkAt When to ask the host again.
 * @property {boolean} awaitsRead Whether to ask it as soon as the user has read it and moved on.
 * @property {number} readAt When it became read. -Infinity if it was read when first listed.
 * @property {number} failureCount Of its downloads and moves.
 * @property {boolean} isNew Whether it is known to have just arrived, whatever its date is.
 * @property {boolean} [isRetry] Whether a move of it was started, and was not confirmed.
 * @property {boolean} [isLarge] Whether its body cannot be read.
 */

/**
 * Thunderbird reports new mail before its junk check and the filters that follow that, and does not
 * report their end (msgAdded in ExtensionMessages.sys.mjs). They get this long, and an allowance
 * for each new message, which the junk check must download.
 */
const FILTER_DELAY_MS = 2_000;
const FILTER_DELAY_PER_MESSAGE_MS = 100;
const FILTER_BYTES_PER_MS = 100;
const MAX_FILTER_DELAY_MS = 300_000;
/**
 * A message that became read without a change of the selection may be on screen on another device.
 * The user has moved on from it at the next change, or after this time.
 */
const REMOTE_READING_MS = 300_000;

export class Candidates {
  /** A candidate may have become due earlier than before. */
  onChanged = new Emitter();

  #activity;
  /** @type {Map<number, Candidate>} By message id. */
  #candidates = new Map();
  /** @type {Set<number>} The ids of the messages that were added, including those since removed. */
  #knownIds = new Set();
  #filterBacklogEnd = 0;

  /** @param {Pick<UserActivity, "getLastChangeTime" | "isSelected">} activity */
  constructor(activity) {
    this.#activity = activity;
  }

  /**
   * @param {MessageHeader[]} headers Messages that the Inbox lists. Known ones are skipped.
   * @param {{isNew?: boolean}} [options]
   */
  add(headers, { isNew = false } = {}) {
    const unknownHeaders = headers.filter(({ id }) => !this.#knownIds.has(id));
    const allowances = unknownHeaders
      .filter((header) => header.new)
      .map(({ size }) => FILTER_DELAY_PER_MESSAGE_MS + size / FILTER_BYTES_PER_MS);
    const backlogEnd = Math.max(this.#filterBacklogEnd, Date.now()) + sumNumbers(allowances);
    this.#filterBacklogEnd = Math.min(backlogEnd, Date.now() + MAX_FILTER_DELAY_MS);
    for (const header of unknownHeaders) {
      const notBefore = (header.new ? this.#filterBacklogEnd : Date.now()) + FILTER_DELAY_MS;
      const schedule = { notBefore, checkAt: 0, awaitsRead: false };
      this.insert({
        header,
        ...schedule,
        isNew,
        readAt: -Infinity,
        failureCount: 0,
      });
    }
  }

  /** @param {Candidate} candidate */
  insert(candidate) {
    this.#knownIds.add(candidate.header.id);
    this.#candidates.set(candidate.header.id, candidate);
    this.onChanged.emit();
  }

  /** @param {MessageHeader} header A message whose flags have just changed. */
  update(header) {
    const candidate = this.#candidates.get(header.id);
    if (candidate) {
      if (header.read && !candidate.header.read) {
        candidate.readAt = Date.now();
      }
      candidate.header = header;
      this.onChanged.emit();
    }
  }

  /**
   * @param {number} messageId
   * @returns {boolean} Whether the message was a candidate.
   */
  remove(messageId) {
    return this.#candidates.delete(messageId);
  }

  clear() {
    this.#candidates.clear();
    this.#knownIds.clear();
  }

  /**
   * @param {Candidate} candidate
   * @param {RuleDecision} decision Its action is "wait".
   */
  postpone(candidate, { dueAt, awaitsRead = false }) {
    candidate.checkAt = dueAt ? dueAt * 1000 : Infinity;
    candidate.awaitsRead = awaitsRead;
  }

  /** Has the host decide on every candidate again, after a rule has changed. */
  resetDecisions() {
    for (const candidate of this.#candidates.values()) {
      candidate.checkAt = 0;
    }
    this.onChanged.emit();
  }

  /** @param {MessageHeader} header Whether no rule may move the message in its present state. */
  isProtected(header) {
    return header.flagged || header.junk || this.#activity.isSelected(header);
  }

  /** @param {Candidate} candidate Whether the user has read it and moved on. */
  isRead(candidate) {
    return this.#getReadTime(candidate) <= Date.now();
  }

  /** Returns the candidates to ask the host about now, in the order in which they were added. */
  listDue() {
    return [...this.#candidates.values()].filter((each) => this.#getDueTime(each) <= Date.now());
  }

  /** Whether a candidate is due, or only waits for its `notBefore`. */
  hasUndecided() {
    return this.#candidates
      .values()
      .some((each) => this.#getDueTime(each) <= Math.max(each.notBefore, Date.now()));
  }

  /** Returns Infinity if no candidate can become due without an event. */
  getNextDueTime() {
    return this.#candidates
      .values()
      .reduce((earliest, each) => Math.min(earliest, this.#getDueTime(each)), Infinity);
  }

  /** @param {Candidate} candidate */
  #getDueTime(candidate) {
    const readTime = candidate.awaitsRead ? this.#getReadTime(candidate) : Infinity;
    const dueTime = Math.max(candidate.notBefore, Math.min(candidate.checkAt, readTime));
    return dueTime === Infinity || this.isProtected(candidate.header) ? Infinity : dueTime;
  }

  /** @param {Candidate} candidate */
  #getReadTime({ header, readAt }) {
    if (!header.read) {
      return Infinity;
    }
    return this.#activity.getLastChangeTime() > readAt ? readAt : readAt + REMOTE_READING_MS;
  }
}
