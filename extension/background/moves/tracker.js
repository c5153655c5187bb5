/** Owns the state of every move, SwiftFile's and others'. It makes no calls to Thunderbird. */

/**
 * @import { Endpoint, Failure, Filing, FilingDetails, FilingRecord, Move, MoveItem, MoveRecord,
 *   MoveState, Warning } from "./move.js"
 */
import { Emitter } from "../../shared/emitter.js";
import { LruCache } from "../../shared/lru-cache.js";
import { getRenamedFolderId } from "../mailbox/folder-roles.js";
import { getFingerprint, sortBySimilarity } from "../mailbox/message-identity.js";
import { TRANSITIONS, isCrossAccount, isPending, isUndoable, wasSent } from "./move.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {Pick<MoveRecord, "header" | "to" | "isCopy"> & Partial<MoveRecord>} MoveRequest
 */

/** A second request for the same copy within this time is a double click. */
const REPEATED_COPY_MS = 2_000;
const MAX_TRACKED_MESSAGES = 20_000;
const MAX_MOVES_PER_MESSAGE = 16;

export class MoveTracker {
  /** @type {Emitter<Move[]>} These moves were added, changed state, stalled or made progress. */
  onChanged = new Emitter();
  /** @type {Emitter<Move[]>} The first request to Thunderbird for these moves is being sent. */
  onStarted = new Emitter();
  /** Thunderbird has reported the result of a request, so some items have an `arrival`. */
  onArrivalReported = new Emitter();

  #lastFilingId = 0;
  /** @type {Set<Move>} In the order in which they were requested. */
  #pendingMoves = new Set();
  /** @type {LruCache<string, Move[]>} Each message's latest moves, oldest first. */
  #movesByFingerprint = new LruCache(MAX_TRACKED_MESSAGES);
  /** @type {LruCache<string, MoveItem[]>} Requests that Thunderbird has yet to report. */
  #expectedTransfers = new LruCache(MAX_TRACKED_MESSAGES);

  // Queries

  getPendingMoves() {
    return [...this.#pendingMoves];
  }

  /** @param {number} messageId */
  isMoving(messageId) {
    return this.#pendingMoves.values().some((move) => move.header.id === messageId && !move.undoOf);
  }

  /** @param {Filing} filing */
  isUndoing(filing) {
    return this.#pendingMoves.values().some(({ undoOf }) => undoOf?.filing === filing);
  }

  /** Returns the ids of the folders whose message counts are about to change. */
  getBusyFolderIds() {
    return new Set(this.getPendingMoves().flatMap(({ from, to }) => [from.id, to.id]));
  }

  /**
   * Whether the deletion of `header` may be a step of a move, or Thunderbird's undo of one.
   * @param {MessageHeader} header
   */
  isDeletionCausedByMove(header) {
    return this.#getMovesOf(header).some((move) => {
      if (move.to.id === header.folder?.id) {
        return move.isCopy || isCrossAccount(move) || move.state === "undone";
      }
      const hasFailed = move.state === "refused" || move.state === "cancelled";
      return move.header.id === header.id && !move.isCopy && !hasFailed;
    });
  }

  /** @param {MessageHeader} header Whether a known move has put this very header in its folder. */
  isKnownArrival(header) {
    return this.#getMovesOf(header).some(({ targetHeader }) => targetHeader?.id === header.id);
  }

  /**
   * Whether `header` was listed by Thunderbird's own kind of move. On IMAP it is then a placeholder
   * until its folder is next updated.
   * @param {MessageHeader} header
   */
  mayBePlaceholder(header) {
    return this.#getMovesOf(header).some(
      ({ isNative, targetHeader }) => isNative && targetHeader?.id === header.id,
    );
  }

  // Filings

  /**
   * @param {boolean} isCopy
   * @returns {Filing}
   */
  createFiling(isCopy) {
    return { id: ++this.#lastFilingId, moves: [], isCopy, phase: "planning" };
  }

  /**
   * Ends the planning of `filing` and queues its moves, unless it was cancelled meanwhile. Messages
   * that are already in their target, or are being moved, are skipped.
   * @param {Filing} filing
   * @param {MoveRequest[]} requests
   * @param {FilingDetails} [details]
   */
  enqueue(filing, requests, details) {
    if (filing.phase === "planning") {
      updateFiling(filing, { ...details, phase: "planned" });
      for (const request of requests) {
        if (request.header.folder?.id !== request.to.id && !this.#isRepeatedRequest(request)) {
          this.#addMove({ isExplicit: true, ...request, filing });
        }
      }
    }
    this.onChanged.emit(filing.moves);
  }

  /**
   * Cancels the moves of `filing` that have not started, and queues the reverse of the others.
   * @param {Filing} filing
   * @param {Move[]} [moves] Those to revert, by default all.
   * @returns {Filing} The undo.
   */
  enqueueUndo(filing, moves = filing.moves) {
    if (filing.phase === "planning") {
      updateFiling(filing, { phase: "cancelled" });
    }
    const undoFiling = this.createFiling(false);
    updateFiling(undoFiling, { phase: "planned", undoOf: filing });
    const cancelledMoves = [];
    for (const move of moves.filter(isUndoable)) {
      const hasMovedOn = move.nextMove?.state === "confirmed";
      const undo = this.#addMove({
        header: move.header,
        from: move.to,
        to: move.from,
        isCopy: false,
        isReturn: true,
        filing: undoFiling,
        undoOf: move,
      });
      updateMove(move, { nextMove: undo });
      if (move.state === "queued") {
        this.#transition(move, "cancelled");
        this.#transition(undo, "cancelled");
        cancelledMoves.push(move);
      } else if (hasMovedOn) {
        this.#transition(undo, "refused", "gone");
      }
    }
    this.onChanged.emit([...cancelledMoves, ...undoFiling.moves]);
    return undoFiling;
  }

  /**
   * Creates a filing from moves that have already been made, so that they can be undone.
   * @param {MoveRequest[]} requests
   * @param {FilingDetails} [details]
   */
  registerExternalMoves(requests, details) {
    const filing = this.createFiling(false);
    updateFiling(filing, { ...details, phase: "planned" });
    for (const request of requests) {
      this.#addMove({ isExplicit: true, ...request, filing, state: "confirmed" });
    }
    return filing;
  }

  // The progress of SwiftFile's own moves

  /**
   * Emits no event, because the scheduler calls it from one.
   * @param {Move[]} moves
   */
  markRunning(moves) {
    for (const move of moves) {
      this.#transition(move, "running");
    }
  }

  /**
   * Records that the server is answering, which ends a stall.
   * @param {Move[]} moves
   */
  reportProgress(moves) {
    const pendingMoves = moves.filter(isPending);
    for (const move of pendingMoves) {
      updateMove(move, { updatedAt: Date.now(), isStalled: false });
    }
    this.#emitChanges(pendingMoves);
  }

  /** @param {Move[]} moves */
  markStalled(moves) {
    for (const move of moves) {
      updateMove(move, { isStalled: true });
    }
    this.#emitChanges(moves);
  }

  /** @param {Move[]} moves */
  markAccepted(moves) {
    for (const move of moves) {
      this.#transition(move, "accepted");
    }
    this.#emitChanges(moves);
  }

  /**
   * Queues running moves again, with the target that "archive" stands for.
   * @param {Move[]} moves
   * @param {Endpoint} target
   * @param {boolean} isNative
   */
  redirect(moves, target, isNative) {
    for (const move of moves) {
      // An undo that is already queued shares this object.
      Object.assign(move.to, target);
      updateMove(move, { isNative });
      this.#transition(move, "queued");
    }
    this.#emitChanges(moves);
  }

  /**
   * @param {Move} move
   * @param {Pick<MoveRecord, "targetHeader" | "isMerged" | "markedRead">} fields
   */
  annotate(move, fields) {
    updateMove(move, fields);
    if (fields.targetHeader) {
      // A message with malformed headers can have another fingerprint in its target.
      this.#indexMove(move, getFingerprint(fields.targetHeader));
    }
  }

  /**
   * @param {Move[]} moves
   * @param {Warning} warning
   */
  addWarning(moves, warning) {
    for (const move of moves) {
      updateMove(move, { warnings: [...move.warnings, warning] });
    }
  }

  /**
   * Confirms those of `moves` that have not ended otherwise.
   * @param {Move[]} moves
   */
  confirm(moves) {
    const openMoves = moves.filter(({ state }) => TRANSITIONS[state].includes("confirmed"));
    for (const move of openMoves) {
      this.#transition(move, "confirmed");
      this.#linkToPreviousMove(move);
    }
    this.#emitChanges(openMoves);
  }

  /**
   * Ends those of `moves` that are pending.
   * @param {Move[]} moves
   * @param {Failure} failure
   */
  fail(moves, failure) {
    const changedMoves = [];
    for (const move of new Set(moves.filter(isPending))) {
      this.#transition(move, failure === "unconfirmed" ? "unconfirmed" : "refused", failure);
      changedMoves.push(move);
      const undo = move.nextMove;
      if (move.state === "refused" && undo?.state === "queued") {
        this.#transition(undo, "cancelled");
        changedMoves.push(undo);
      }
    }
    this.#emitChanges(changedMoves);
  }

  /**
   * Records a request that is about to be sent, so that Thunderbird's report of it is recognised.
   * @param {MoveItem[]} items
   * @param {string} folderId The request's target, or "archive" if Thunderbird chooses it.
   * @param {boolean} isCopy
   */
  expectTransfer(items, folderId, isCopy) {
    const startedMoves = [];
    for (const item of items) {
      const key = getTransferKey(item.header, folderId, isCopy);
      this.#expectedTransfers.set(key, [...(this.#expectedTransfers.get(key) ?? []), item]);
      if (!wasSent(item.move) && item.move.to.id !== "archive") {
        startedMoves.push(item.move);
      }
      updateMove(item.move, { sentAt: Date.now() });
    }
    if (startedMoves.length > 0) {
      this.onStarted.emit(startedMoves);
    }
  }

  // Thunderbird's events

  /**
   * Handles Thunderbird's report of a move or copy, which does not say who made it.
   * @param {import("../mailbox/events.js").TransferEvent} event
   */
  handleTransfer({ originals, arrivals, copy: isCopy, byUser }) {
    const changedMoves = [];
    for (const [index, header] of originals.entries()) {
      const arrival = arrivals[index];
      const to = getEndpoint(arrivals[0]);
      const item = this.#takeExpectedItem(header, to.id, isCopy);
      if (item) {
        this.#handleOwnArrival(item, arrival, to, isCopy);
        continue;
      }
      const lastMove = isCopy ? undefined : this.#findMoveInto(header);
      const undoOf = lastMove?.isExplicit && lastMove.from.id === to.id ? lastMove : undefined;
      const isExplicit = byUser && !undoOf;
      const request = { header, to, isCopy, isExplicit, undoOf, targetHeader: arrival };
      changedMoves.push(this.#addForeignMove(request));
    }
    this.#emitChanges(changedMoves);
    this.onArrivalReported.emit();
  }

  /**
   * Thunderbird's undo of a move to another account's server is reported only as a deletion.
   * @param {MessageHeader[]} headers
   */
  handleDeletion(headers) {
    const undos = [];
    for (const header of headers) {
      const undoOf = this.#findMoveInto(header);
      if (undoOf?.isExplicit && !undoOf.filing && isCrossAccount(undoOf)) {
        undos.push(this.#addForeignMove({ header, to: undoOf.from, isCopy: false, undoOf }));
      }
    }
    this.#emitChanges(undos);
  }

  /**
   * A folder's id is its path, so it changes when the folder or a parent is renamed or moved.
   * @param {string} oldId
   * @param {string} newId
   */
  handleFolderRename(oldId, newId) {
    const trackedMoves = [...this.#movesByFingerprint.values()].flat();
    for (const endpoint of new Set(trackedMoves.flatMap(({ from, to }) => [from, to]))) {
      endpoint.id = getRenamedFolderId(endpoint.id, oldId, newId);
    }
  }

  // Internals

  /**
   * The only code that changes the state of a move.
   * @param {Move} move
   * @param {MoveState} state
   * @param {Failure} [failure]
   */
  #transition(move, state, failure) {
    if (!TRANSITIONS[move.state].includes(state)) {
      throw new Error(`A move cannot change from state "${move.state}" to "${state}"`);
    }
    updateMove(move, { state, failure, updatedAt: Date.now(), isStalled: false });
    if (!isPending(move)) {
      this.#pendingMoves.delete(move);
    }
  }

  /** @param {Move[]} moves */
  #emitChanges(moves) {
    // Some listeners iterate over a whole filing, which can have thousands of moves.
    if (moves.length > 0) {
      this.onChanged.emit(moves);
    }
  }

  /**
   * @param {MoveRequest} request
   * @returns {Move}
   */
  #addMove(request) {
    /** @type {Move} */
    const move = {
      fingerprint: getFingerprint(request.header),
      from: getEndpoint(request.header),
      isExplicit: false,
      isNative: false,
      isReturn: false,
      state: "queued",
      updatedAt: Date.now(),
      isStalled: false,
      warnings: [],
      ...request,
    };
    move.filing?.moves.push(move);
    if (isPending(move)) {
      this.#pendingMoves.add(move);
    }
    this.#indexMove(move, move.fingerprint);
    this.annotate(move, { targetHeader: move.targetHeader });
    return move;
  }

  /** @param {MoveRequest} request A move that Thunderbird has made for someone else. */
  #addForeignMove(request) {
    const move = this.#addMove({ ...request, isNative: true, state: "confirmed" });
    this.#linkToPreviousMove(move);
    return move;
  }

  /**
   * @param {Move} move
   * @param {string} fingerprint
   */
  #indexMove(move, fingerprint) {
    const moves = this.#movesByFingerprint.get(fingerprint) ?? [];
    if (!moves.includes(move)) {
      this.#movesByFingerprint.set(fingerprint, [...moves, move].slice(-MAX_MOVES_PER_MESSAGE));
    }
  }

  /** @param {MessageHeader} header */
  #getMovesOf(header) {
    return this.#movesByFingerprint.get(getFingerprint(header)) ?? [];
  }

  /**
   * Records that the confirmed `move` took its message out of the target of an earlier move.
   * @param {Move} move
   */
  #linkToPreviousMove(move) {
    const { undoOf, targetHeader } = move;
    if (!undoOf) {
      const previousMove = move.isCopy ? undefined : this.#findMoveInto(move.header);
      if (previousMove) {
        updateMove(previousMove, { nextMove: move });
      }
      return;
    }
    updateMove(undoOf, { nextMove: move });
    if (undoOf.state !== "undone") {
      this.#transition(undoOf, "undone");
    }
    // The message is back in the target of the move before that one, under a new id.
    const earlierMove = this.#getMovesOf(undoOf.header).find(({ nextMove }) => nextMove === undoOf);
    if (earlierMove && targetHeader) {
      this.annotate(earlierMove, { targetHeader });
    }
  }

  /**
   * Returns the move that put the message `header` into its folder, if one is known.
   * @param {MessageHeader} header
   */
  #findMoveInto(header) {
    const candidates = this.#getMovesOf(header).filter(
      ({ state, to, nextMove, undoOf }) =>
        state === "confirmed" &&
        !undoOf &&
        to.id === header.folder?.id &&
        nextMove?.state !== "confirmed",
    );
    const getLastHeader = (/** @type {Move} */ move) => move.targetHeader ?? move.header;
    const exactMatch = candidates.findLast((move) => getLastHeader(move).id === header.id);
    if (exactMatch) {
      return exactMatch;
    }
    // The message can have a new id, which is always higher. A duplicate can have one too, and
    // only its size can distinguish it here.
    const possibleHeaders = candidates
      .map(getLastHeader)
      .filter(({ id, size }) => id < header.id && size === header.size);
    const [bestHeader] = sortBySimilarity(possibleHeaders, header);
    return candidates.findLast((move) => getLastHeader(move) === bestHeader);
  }

  /**
   * Returns the item of the request that Thunderbird is reporting, if it was SwiftFile's. Each
   * request explains one report, so the user's own transfer of the same message is not missed.
   * @param {MessageHeader} header
   * @param {string} folderId
   * @param {boolean} isCopy
   */
  #takeExpectedItem(header, folderId, isCopy) {
    for (const targetId of [folderId, "archive"]) {
      const items = this.#expectedTransfers.get(getTransferKey(header, targetId, isCopy));
      const item = items?.pop();
      // Only a refused move on IMAP changes the original's id. Any other id can be used again.
      const keepsId =
        isCopy || targetId === "archive" || item?.move.isNative || !item?.move.from.isRemote;
      const isObsolete = item?.move.state === "refused" && keepsId;
      if (item && !isObsolete) {
        return item;
      }
    }
    return undefined;
  }

  /**
   * @param {MoveItem} item
   * @param {MessageHeader | undefined} arrival
   * @param {Endpoint} target
   * @param {boolean} isCopy
   */
  #handleOwnArrival(item, arrival, target, isCopy) {
    const { move } = item;
    item.arrival = arrival;
    if (move.to.id === "archive" && !isCopy) {
      Object.assign(move.to, target);
      this.onStarted.emit([move]);
    }
    if (!arrival || isPending(move) || move.targetHeader || move.to.id !== target.id) {
      return;
    }
    // The report has come after the move ended. Thunderbird matches IMAP arrivals by Message-ID
    // alone, so one of another size can be a duplicate.
    if (move.isNative || arrival.size === item.header.size) {
      this.annotate(move, { targetHeader: arrival });
      if (!isCrossAccount(move) || !(move.from.isRemote || move.to.isRemote)) {
        this.confirm([move]);
      }
    }
  }

  /** @param {MoveRequest} request */
  #isRepeatedRequest({ header, to, isCopy }) {
    return this.#getMovesOf(header).some((move) => {
      const isInEffect = isPending(move) || move.state === "confirmed";
      if (move.header.id !== header.id || move.undoOf || !isInEffect) {
        return false;
      }
      const isRecent = Date.now() - move.updatedAt < REPEATED_COPY_MS;
      return !move.isCopy || (isCopy && move.to.id === to.id && isRecent);
    });
  }
}

/**
 * @param {Move} move
 * @param {Partial<MoveRecord>} fields
 */
function updateMove(move, fields) {
  Object.assign(move, fields);
}

/**
 * @param {Filing} filing
 * @param {Partial<FilingRecord>} fields
 */
function updateFiling(filing, fields) {
  Object.assign(filing, fields);
}

/**
 * @param {MessageHeader} header
 * @param {string} folderId
 * @param {boolean} isCopy
 */
function getTransferKey(header, folderId, isCopy) {
  return `${isCopy ? "copy" : "move"} ${header.id} ${folderId}`;
}

/**
 * @param {MessageHeader | undefined} header
 * @returns {Endpoint}
 */
function getEndpoint(header) {
  return { id: header?.folder?.id ?? "", accountId: header?.folder?.accountId ?? "" };
}
