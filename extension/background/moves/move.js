/** The records of moves and filings, their states, and what can be derived from them. */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {"queued" | "running" | "accepted" | "confirmed" | "unconfirmed" | "refused"
 *   | "cancelled" | "undone"} MoveState
 *
 * @typedef {"gone" | "not-listed" | "external" | "source-read-only" | "target-read-only"
 *   | "target-missing" | "target-stuck" | "over-quota" | "offline" | "unreachable" | "incomplete"
 *   | "damaged" | "no-trash" | "bad-name" | "cannot-create" | "failed" | "unconfirmed"} Failure
 *   Why a message did not move. After "unconfirmed" it may have, as the server gave no answer.
 *
 * @typedef {"needs-restart" | "deferred" | "duplicate-kept" | "copy-in-trash"
 *   | "copy-in-all-mail"} Warning What a notice must report besides the state.
 */

/**
 * @typedef {object} Endpoint The source or target of a move.
 * @property {string} id A folder id, or "archive" until the archive folder is known.
 * @property {string} accountId
 * @property {boolean} [isRemote] Whether the account has a server. Set for SwiftFile's own moves.
 *
 * @typedef {object} MoveRecord The transfer of one message from one folder to another.
 * @property {MessageHeader} header The message as it was in `from`. For an undo, as it was before
 *   the move that is undone.
 * @property {string} fingerprint
 * @property {Endpoint} from
 * @property {Endpoint} to
 * @property {boolean} isCopy Whether the original stays.
 * @property {boolean} isExplicit Whether the user chose `to`. False for a rule, a filter and an undo.
 * @property {boolean} isNative Whether Thunderbird's own undo can revert it.
 * @property {boolean} isReturn Whether it returns the message to the account that it came from.
 * @property {MoveState} state
 * @property {number} updatedAt The time of its last progress, in milliseconds.
 * @property {boolean} isStalled Whether it is pending, and its server has not answered lately.
 * @property {Failure} [failure] Set in the states "refused" and "unconfirmed".
 * @property {Warning[]} warnings
 * @property {number} [sentAt] The time of the last request to Thunderbird for it.
 * @property {Filing} [filing] Undefined for a move that SwiftFile did not make.
 * @property {string[]} [suggestedFolderIds] The suggestions that were on screen, best first.
 * @property {MessageHeader} [targetHeader] The message in `to`.
 * @property {boolean} [isMerged] Whether the message already had the Gmail label `to`.
 * @property {boolean} [markedRead] Whether filing marked the message as read.
 * @property {Move} [undoOf] The move that this one reverts.
 * @property {Move} [nextMove] The latest move of the message out of `to`, which can be an undo.
 *
 * @typedef {Readonly<MoveRecord>} Move Only `MoveTracker` changes a move.
 *
 * @typedef {object} FilingDetails What a filing's notice says besides the result of its moves.
 * @property {boolean} [isConversation]
 * @property {number} [omittedCount] The number of unread messages that may be in the conversation.
 * @property {MessageHeader[]} [omittedReplies] The user's own messages, which stay in Sent.
 * @property {string} [ruleId] The rule that made it. Undefined for a filing by the user.
 * @property {boolean} [isResumed] Whether it completes moves that the last session left half done.
 *
 * @typedef {object} FilingFields
 * @property {number} id
 * @property {Move[]} moves
 * @property {boolean} isCopy
 * @property {"planning" | "planned" | "cancelled"} phase It has no moves while it is planning.
 * @property {Filing} [undoOf]
 *
 * @typedef {FilingFields & FilingDetails} FilingRecord
 * @typedef {Readonly<FilingRecord>} Filing The moves of one click, key or rule.
 *
 * @typedef {object} MoveItem A message that a request acts on for `move`: its original or a copy.
 * @property {Move} move
 * @property {MessageHeader} header
 * @property {MessageHeader} [arrival] The header that Thunderbird reported in the request's target.
 */

/**
 * The states that can follow each state.
 * @type {Record<MoveState, MoveState[]>}
 */
export const TRANSITIONS = {
  // Waits for its turn. If Thunderbird closes now, the message stays where it is.
  queued: ["running", "refused", "cancelled"],
  // It is queued again when its archive folder has been determined.
  running: ["accepted", "confirmed", "unconfirmed", "refused", "queued"],
  // The server has answered, and the target has yet to list the message.
  accepted: ["confirmed", "unconfirmed", "refused"],
  // The target lists the message, and the original has left.
  confirmed: ["undone"],
  // No longer awaited. The message is in one of the two folders, or in both.
  unconfirmed: ["confirmed", "undone"],
  // The message is where it was.
  refused: [],
  // Stopped before it started, or the undo of a move that was never made.
  cancelled: [],
  undone: [],
};

/** @param {Move} move */
export function isPending({ state }) {
  return state === "queued" || state === "running" || state === "accepted";
}

/**
 * Whether a rule requested `move`. Such a move must not take the keyboard focus, so it never uses
 * the folder loader, and it is on no undo stack.
 * @param {Move} move
 */
export function isAutomatic({ filing }) {
  return filing?.ruleId !== undefined;
}

/** @param {Move} move */
export function wasSent({ sentAt }) {
  return sentAt !== undefined;
}

/** @param {Move} move */
export function isCrossAccount({ from, to }) {
  return from.accountId !== to.accountId;
}

/**
 * Returns the account that the message belongs to if the move is refused or undone.
 * @param {Move} move
 */
export function getOriginAccountId({ from, to, isReturn }) {
  return isReturn ? to.accountId : from.accountId;
}

/**
 * Whether `move` is an undo that has ended with its message in the original folder.
 * @param {Move} move
 */
export function isRestored({ undoOf, state }) {
  return undoOf !== undefined && (state === "confirmed" || state === "cancelled");
}

/**
 * Whether an undo would have to revert `move`. An undo that failed for a permanent reason is not
 * repeated, because it would block the undo of all earlier filings.
 * @param {Move} move
 */
export function isUndoable(move) {
  if (move.state === "refused" || move.state === "cancelled" || move.state === "undone") {
    return false;
  }
  const undo = move.nextMove?.undoOf === move ? move.nextMove : undefined;
  return !undo || undo.failure === "offline" || undo.failure === "unreachable";
}

/** @param {Filing} filing */
export function isSettled({ phase, moves }) {
  return phase !== "planning" && !moves.some(isPending);
}

/** @param {Filing} filing */
export function canUndoFiling({ phase, moves }) {
  return phase === "planning" || moves.some(isUndoable);
}

/** @param {MoveItem[]} items */
export function getMoves(items) {
  return items.map(({ move }) => move);
}

/** @param {MoveItem[]} items */
export function getHeaders(items) {
  return items.map(({ header }) => header);
}
