/** Formats the text of a filing's notice, and of labels with limited space. */

/** @import { Failure, Filing, Move, MoveState, Warning } from "../moves/move.js" */
import { getPluralText, getText, joinSentences } from "../../shared/i18n.js";
import { isCrossAccount, isPending, isUndoable } from "../moves/move.js";

/**
 * @typedef {object} FilingSummary
 * @property {string} text
 * @property {string} [subject] Of the first message that failed, or else of the first message.
 * @property {boolean} isProblem
 * @property {boolean} canUndo
 * @property {boolean} isPending
 */

const MAX_LABEL_LENGTH = 28;
/** @type {[Warning, string][]} Each warning about a remaining copy, and the name of its text. */
const COPY_WARNINGS = [
  ["duplicate-kept", "duplicateKept"],
  ["copy-in-trash", "copyInTrash"],
  ["copy-in-all-mail", "copyInAllMail"],
];

/**
 * Shortens a label that is too long for a toolbar button.
 * @param {string} label
 * @param {"start" | "end"} [side] The side on which characters are removed.
 */
export function truncateLabel(label, side = "start") {
  const characters = [...label];
  if (characters.length <= MAX_LABEL_LENGTH) {
    return label;
  }
  return side === "start"
    ? `…${characters.slice(1 - MAX_LABEL_LENGTH).join("")}`
    : `${characters.slice(0, MAX_LABEL_LENGTH - 1).join("")}…`;
}

/** @param {Failure} failure */
export function formatFailure(failure) {
  return getText(`failure_${failure.replaceAll("-", "_")}`);
}

/**
 * Describes the current state of a filing or an undo.
 * @param {Filing} filing
 * @param {(folderId: string) => string} getFolderLabel
 * @returns {FilingSummary}
 */
export function summarizeFiling(filing, getFolderLabel) {
  const { moves, undoOf } = filing;
  const namedMove = moves.find(({ failure }) => failure) ?? moves[0];
  const subject = namedMove && (namedMove.header.subject || getText("noSubject"));
  const canUndo = !undoOf && moves.some(isUndoable);
  const summary = moves.some(isPending)
    ? describeProgress(filing, getFolderLabel)
    : describeResult(filing, getFolderLabel);
  return { ...summary, subject, canUndo, isPending: moves.some(isPending) };
}

/**
 * Returns the sentence that says where `moves` go.
 * @param {Filing} filing
 * @param {Move[]} moves
 * @param {"moving" | "moved"} moveTextName
 * @param {(folderId: string) => string} getFolderLabel
 */
function formatAction({ isCopy, undoOf, isConversation }, moves, moveTextName, getFolderLabel) {
  const targetIds = new Set(moves.map(({ to }) => to.id));
  const target = targetIds.size > 1 ? targetIds.size : getFolderLabel(moves[0].to.id);
  if (undoOf) {
    return getPluralText(`${moveTextName}Back`, moves.length);
  }
  if (isConversation && moves.length === 1 && moveTextName === "moved") {
    return getText(isCopy ? "copiedOneMessage" : "movedOneMessage", target);
  }
  if (isCopy) {
    return getPluralText(moveTextName === "moved" ? "copied" : "copying", moves.length, target);
  }
  const textName = targetIds.size > 1 ? `${moveTextName}ToFolders` : moveTextName;
  return getPluralText(textName, moves.length, target);
}

/**
 * @param {Filing} filing
 * @param {(folderId: string) => string} getFolderLabel
 */
function describeProgress(filing, getFolderLabel) {
  const text = formatAction(filing, filing.moves, "moving", getFolderLabel);
  const isProblem = filing.moves.some(({ isStalled }) => isStalled);
  return { text: isProblem ? joinSentences([text, getText("stalled")]) : text, isProblem };
}

/**
 * @param {Filing} filing
 * @param {(folderId: string) => string} getFolderLabel
 */
function describeResult(filing, getFolderLabel) {
  const { moves, undoOf, omittedCount, isResumed } = filing;
  const getMovesIn = (/** @type {MoveState} */ state) =>
    moves.filter((move) => move.state === state);
  const confirmedMoves = getMovesIn("confirmed");
  const refusedMoves = getMovesIn("refused");
  const unconfirmedCount = getMovesIn("unconfirmed").length;

  const sentences = [];
  if (refusedMoves.length > 0) {
    sentences.push(
      confirmedMoves.length > 0
        ? getPluralText("partlyFiled", refusedMoves.length, confirmedMoves.length)
        : getPluralText("notFiled", refusedMoves.length),
    );
    const failures = new Set(refusedMoves.flatMap(({ failure }) => failure ?? []));
    sentences.push(...[...failures].map(formatFailure));
  } else if (confirmedMoves.length > 0) {
    sentences.push(formatAction(filing, confirmedMoves, "moved", getFolderLabel));
  } else if (undoOf && unconfirmedCount === 0) {
    sentences.push(getText("stopped"));
  }
  if (unconfirmedCount > 0) {
    sentences.push(getPluralText("unconfirmedMove", unconfirmedCount));
  }

  const warnings = formatWarnings(moves);
  sentences.push(...warnings);
  if (isResumed) {
    sentences.push(getText("resumed"));
  }
  if (omittedCount) {
    sentences.push(getPluralText("conversationLeftOut", omittedCount));
  }
  if (confirmedMoves.some((move) => move.warnings.includes("deferred"))) {
    sentences.push(getText("deferred"));
  }
  const problemCount = refusedMoves.length + unconfirmedCount + warnings.length;
  return { text: joinSentences(sentences), isProblem: problemCount > 0 || Boolean(omittedCount) };
}

/**
 * Returns the sentences for the warnings that the user must act on.
 * @param {Move[]} moves
 */
function formatWarnings(moves) {
  const sentences = [];
  // A dropped upload can have arrived, and still block its target. Within an account, a move that
  // is confirmed has been answered after all.
  const blockingMoves = moves.filter(
    (move) =>
      move.warnings.includes("needs-restart") &&
      (move.state === "unconfirmed" || isCrossAccount(move)),
  );
  if (blockingMoves.length > 0) {
    const isResultUnknown = blockingMoves.some(({ state }) => state === "unconfirmed");
    sentences.push(getText(isResultUnknown ? "restartFirst" : "restartSoon"));
  }
  for (const [warning, textName] of COPY_WARNINGS) {
    if (moves.some(({ warnings }) => warnings.includes(warning))) {
      sentences.push(getText(textName));
    }
  }
  return sentences;
}
