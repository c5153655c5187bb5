/** The filings that SwiftFile's undo can revert. */

/** @import { Filing } from "./move.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { canUndoFiling } from "./move.js";

const MAX_UNDO_DEPTH = 50;

export class UndoStack {
  #tracker;
  /** @type {Filing[]} Oldest first. */
  #filings = [];

  /** @param {MoveTracker} tracker */
  constructor(tracker) {
    this.#tracker = tracker;
  }

  /** @param {Filing} filing */
  push(filing) {
    // A filing whose undo is pending can become undoable again, if the server is unreachable.
    const retained = this.#filings.filter(
      (earlier) => canUndoFiling(earlier) || this.#tracker.isUndoing(earlier),
    );
    this.#filings = [...retained, filing].slice(-MAX_UNDO_DEPTH);
  }

  /** @param {number} [filingId] By default, any filing. */
  canUndo(filingId) {
    return this.#findUndoable(filingId) !== undefined;
  }

  /** Returns 0 if no filing has anything to revert. */
  getLastUndoableId() {
    return this.#findUndoable(undefined)?.id ?? 0;
  }

  /**
   * @param {number} [filingId] By default, the latest filing that has anything to revert.
   * @returns {Filing | undefined} The undo, or undefined if there is nothing to revert.
   */
  undo(filingId) {
    const filing = this.#findUndoable(filingId);
    return filing && this.#tracker.enqueueUndo(filing);
  }

  /** @param {number | undefined} filingId */
  #findUndoable(filingId) {
    return this.#filings.findLast(
      (filing) => (filingId === undefined || filing.id === filingId) && canUndoFiling(filing),
    );
  }
}
