/**
 * Binds Ctrl+Z to SwiftFile's undo for as long as that is certain to be what the user means.
 *
 * Thunderbird's undo stack lacks the moves that SwiftFile makes on a server (see move-api.js), so
 * its Ctrl+Z would revert something older. Add-ons cannot read that stack. The key is therefore
 * taken only while the filing's notice is on screen and the user has done nothing since. A text
 * field that has the focus still gets the key first.
 */

/** @import { MailboxEvents, UpdateEvent } from "../mailbox/events.js" */
/** @import { Filing, Move } from "./move.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { TaskQueue } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { getFingerprint, locateMessages } from "../mailbox/message-identity.js";
import { isAutomatic, isSettled, isUndoable } from "./move.js";

/**
 * @typedef {object} UserAction A filing, or a move that the user made with Thunderbird.
 * @property {Move[]} moves
 * @property {Filing} [filing]
 * @property {boolean} [isReverted] Whether Thunderbird has undone it without an event.
 */

const MAX_ACTION_COUNT = 50;

/**
 * @param {object} dependencies
 * @param {MailboxEvents} dependencies.events
 * @param {MoveTracker} dependencies.tracker
 * @param {(headers: messenger.messages.MessageHeader[]) => boolean} dependencies.wereSelected
 */
export function createUndoShortcut({ events, tracker, wereSelected }) {
  /** @type {Emitter<Filing>} All that the user did after this filing has been undone. */
  const onFilingExposed = new Emitter();
  /** @type {UserAction[]} An unbroken run of the user's latest actions, oldest first. */
  let actions = [];
  /** @type {WeakSet<Filing>} */
  const seenFilings = new WeakSet();
  /** @type {Filing | undefined} The filing or undo that the notice on screen is about. */
  let displayedFiling;
  let noticeTimer = 0;
  /** Whether the notice on screen is about tags that SwiftFile has written and can remove. */
  let isReserved = false;
  /** @type {string | undefined} Undefined at first, as Thunderbird keeps it across a restart. */
  let currentShortcut;
  const updateQueue = new TaskQueue();

  function getLastAction() {
    return actions.findLast(({ moves, isReverted }) => !isReverted && moves.some(isUndoable));
  }

  /** Returns the last action if it is a filing that Thunderbird's undo cannot revert. */
  function getLastServerFiling() {
    const { filing } = getLastAction() ?? {};
    return filing?.moves.some(({ isNative }) => !isNative) ? filing : undefined;
  }

  function shouldTakeShortcut() {
    if (isReserved) {
      return true;
    }
    const filing = getLastServerFiling();
    if (!filing) {
      return false;
    }
    // A filing gets its notice after a short delay. The notice of an undo continues the run.
    const isNoticeDue = !isSettled(filing) || actions.some(isBeingUndone);
    return isNoticeDue || displayedFiling !== undefined;
  }

  /** @param {UserAction} action */
  function isBeingUndone({ filing }) {
    return filing !== undefined && tracker.isUndoing(filing);
  }

  function updateShortcut() {
    if (updateQueue.length > 1) {
      return;
    }
    updateQueue.add(async () => {
      const query = { active: true, lastFocusedWindow: true };
      const [tab] = shouldTakeShortcut() ? await messenger.tabs.query(query) : [];
      const shortcut = tab?.type === "mail" || tab?.type === "messageDisplay" ? "Ctrl+Z" : "";
      if (shortcut !== currentShortcut) {
        await messenger.commands.update({ name: "undo-on-server", shortcut });
        currentShortcut = shortcut;
      }
    });
  }

  /** Is called for an action whose undo cannot be observed. */
  function endRun() {
    if (actions.length > 0 || isReserved) {
      actions = [];
      isReserved = false;
      updateShortcut();
    }
  }

  /** @param {UserAction} action */
  function pushAction(action) {
    actions = [...actions, action].slice(-MAX_ACTION_COUNT);
  }

  function handleNativeUndo() {
    const filing = getLastServerFiling();
    if (filing) {
      onFilingExposed.emit(filing);
    }
  }

  /** @param {Move[]} moves */
  function handleMoveChanges(moves) {
    for (const { filing } of moves.filter((move) => !isAutomatic(move))) {
      if (filing && !filing.undoOf && !filing.isResumed && !seenFilings.has(filing)) {
        seenFilings.add(filing);
        pushAction({ moves: filing.moves, filing });
      }
    }
    isReserved &&= moves.every(isAutomatic);
    const foreignMoves = moves.filter(({ filing }) => !filing);
    const newMoves = foreignMoves.filter(({ undoOf }) => !undoOf);
    if (newMoves.some(({ isExplicit }) => !isExplicit)) {
      // A filter's move looks the same as a drag of unselected messages.
      endRun();
    } else if (newMoves.length > 0 && actions.length > 0) {
      pushAction({ moves: newMoves });
    } else if (foreignMoves.length > 0) {
      handleNativeUndo();
    }
    updateShortcut();
  }

  /**
   * Thunderbird's undo of an IMAP move causes no event, but the source lists the message again.
   * @param {string} folderId
   */
  async function detectSilentUndo(folderId) {
    const action = getLastAction();
    const move = action?.moves[0];
    if (!action || action.filing || !move || move.isCopy || move.from.id !== folderId) {
      return;
    }
    const [header] = await locateMessages(folderId, [move.header], { requireSameSize: true });
    if (header && !action.isReverted) {
      action.isReverted = true;
      handleNativeUndo();
      updateShortcut();
    }
  }

  /** @param {UpdateEvent} event */
  function handleMessageUpdate({ header, newProperties }) {
    if (isReserved ? "tags" in newProperties : actions.length === 0) {
      return;
    }
    const isSelected = wereSelected([header]);
    // Thunderbird marks the next message as read by itself, and filters tag unselected mail.
    const isByUser =
      "read" in newProperties
        ? !isSelected || !newProperties.read
        : isSelected && ("flagged" in newProperties || "tags" in newProperties);
    if (!isByUser) {
      return;
    }
    const fingerprint = getFingerprint(header);
    const isOwnUpdate = actions.some(({ moves }) =>
      moves.some((move) => move.markedRead && move.fingerprint === fingerprint),
    );
    if (!isOwnUpdate) {
      endRun();
    }
  }

  tracker.onChanged.addListener(handleMoveChanges);
  events.onUpdated.addListener(handleMessageUpdate);
  events.onDeleting.addListener(({ headers, byUser }) => {
    if (byUser && !headers.some((header) => tracker.isDeletionCausedByMove(header))) {
      endRun();
    }
  });
  events.onFolderRenamed.addListener(endRun);
  events.onFolderDeleted.addListener(endRun);
  events.onFolderCountChanged.addListener(({ folderId }) => {
    detectSilentUndo(folderId).catch(console.warn);
  });
  messenger.windows.onFocusChanged.addListener(updateShortcut);
  messenger.tabs.onActivated.addListener(updateShortcut);
  updateShortcut();

  /**
   * Records which notice is on screen.
   * @param {Filing | undefined} filing Undefined if there is no notice, or one about no filing.
   * @param {number} [durationMs] The time until the notice disappears.
   */
  function setDisplayedFiling(filing, durationMs = 0) {
    clearTimeout(noticeTimer);
    displayedFiling = filing;
    isReserved = false;
    if (filing) {
      noticeTimer = setTimeout(() => setDisplayedFiling(undefined), durationMs);
    } else if (getLastAction()?.filing) {
      endRun();
    }
    updateShortcut();
  }

  /**
   * Binds Ctrl+Z for the notice on screen, which is about tags and not about a filing.
   * @param {number} durationMs The time until the notice disappears.
   */
  function reserve(durationMs) {
    clearTimeout(noticeTimer);
    isReserved = true;
    noticeTimer = setTimeout(() => setDisplayedFiling(undefined), durationMs);
    updateShortcut();
  }

  return { onFilingExposed, reserve, setDisplayedFiling };
}
