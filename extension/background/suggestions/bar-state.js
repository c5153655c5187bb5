/**
 * The state of the bar of each selection, which decides whether a filing key may act. A key acts
 * only on a suggestion that has been painted. Only `getNextBarState` produces states.
 */

import { Emitter } from "../../shared/emitter.js";

/** @import { Selection } from "../mailbox/selection.js" */

/**
 * | status   | meaning                                                | a filing key     |
 * | -------- | ------------------------------------------------------ | ---------------- |
 * | pending  | No bar has connected yet.                              | is ignored       |
 * | missing  | No bar has connected in time, or it was lost.          | opens the popup  |
 * | hidden   | A bar has connected, but shows nothing.                | opens the popup  |
 * | attached | A bar has connected, but its buttons are not painted.  | is ignored       |
 * | painted  | The buttons for `folderIds` are on screen.             | files            |
 *
 * `isAmbiguous` means that the previous message is still loading, so the next bar that connects in
 * the tab may belong to that message. `isFirstWeak` means that the first suggestion is a weak one.
 *
 * @typedef {{status: "pending" | "missing", isAmbiguous: boolean}
 *   | {status: "hidden" | "attached"}
 *   | {status: "painted", folderIds: string[], isFirstWeak: boolean}} BarState
 *
 * @typedef {{type: "timed-out" | "connected" | "disconnected" | "lost"}
 *   | {type: "selected", previous: BarState}
 *   | {type: "view-sent", isHidden: boolean, folderIds: string[], isFirstWeak: boolean}
 *   | {type: "painted", folderIds: string[], isFirstWeak: boolean}} BarEvent
 *
 * @typedef {object} FilingKey
 * @property {number} index The index of the suggestion or of the pin.
 * @property {boolean} [isPin]
 * @property {boolean} [conversation] Whether the key files the message's whole conversation.
 *
 * @typedef {{type: "ignore" | "open-popup" | "file-to-pin"}
 *   | {type: "file-to-suggestion", folderId: string}} KeyAction
 */

/** @type {BarState} */
export const INITIAL_BAR_STATE = { status: "pending", isAmbiguous: false };

/**
 * The transition function. It returns `state` itself if `event` does not apply to it.
 * @param {BarState} state
 * @param {BarEvent} event
 * @returns {BarState}
 */
export function getNextBarState(state, event) {
  switch (event.type) {
    case "selected":
      return { status: "pending", isAmbiguous: !hasConnected(event.previous) };
    case "timed-out":
      return state.status === "pending" ? { ...state, status: "missing" } : state;
    case "connected":
      // A late bar shows nothing until it has its view, so keys continue to open the popup.
      return { status: hasNoVisibleBar(state) ? "hidden" : "attached" };
    case "disconnected":
      return state.status === "painted" ? { status: "attached" } : state;
    case "lost":
      return state.status === "attached" ? { status: "missing", isAmbiguous: false } : state;
    case "view-sent":
      if (event.isHidden) {
        return { status: "hidden" };
      }
      if (state.status === "painted") {
        // The buttons before the first changed one stay on screen, so their keys stay enabled.
        const folderIds = getCommonPrefix(state.folderIds, event.folderIds);
        return { status: "painted", folderIds, isFirstWeak: event.isFirstWeak };
      }
      return { status: "attached" };
    case "painted":
      if (state.status === "attached" || state.status === "painted") {
        return { status: "painted", folderIds: event.folderIds, isFirstWeak: event.isFirstWeak };
      }
      return state;
  }
}

/**
 * Decides what `key` does in `state`.
 * @param {BarState} state
 * @param {FilingKey} key
 * @returns {KeyAction}
 */
export function getKeyAction(state, { index, isPin, conversation }) {
  if (hasNoVisibleBar(state)) {
    // The user chose each pin and its key. A suggestion must be seen first, and the toolbar
    // button's label does not count, because the add-on cannot detect whether it is visible.
    return { type: isPin ? "file-to-pin" : "open-popup" };
  }
  if (state.status !== "painted") {
    return { type: "ignore" };
  }
  if (isPin) {
    return { type: "file-to-pin" };
  }
  const folderId = state.folderIds[index];
  if (!folderId) {
    return { type: "ignore" };
  }
  // The conversation key has no button of its own, so a weak target needs a confirmation.
  if (conversation && state.isFirstWeak) {
    return { type: "open-popup" };
  }
  return { type: "file-to-suggestion", folderId };
}

/** @param {BarState} state */
export function hasNoVisibleBar({ status }) {
  return status === "missing" || status === "hidden";
}

/** @param {BarState} state */
function hasConnected({ status }) {
  return status !== "pending" && status !== "missing";
}

/**
 * Whether the next bar that connects in the selection's tab is certain to belong to it.
 * @param {BarState} state
 */
export function ownsNextBar(state) {
  return "isAmbiguous" in state && !state.isAmbiguous;
}

/**
 * @param {string[]} first
 * @param {string[]} second
 */
export function getCommonPrefix(first, second) {
  const mismatchIndex = first.findIndex((item, index) => item !== second[index]);
  return mismatchIndex < 0 ? first : first.slice(0, mismatchIndex);
}

/** Owns the `BarState` of every selection. */
export class BarStateStore {
  /** A bar has reported that its buttons are painted. */
  onPainted = new Emitter();
  /** @type {WeakMap<Selection, BarState>} */
  #states = new WeakMap();

  /** @param {Selection | undefined} selection */
  getState(selection) {
    return (selection && this.#states.get(selection)) ?? INITIAL_BAR_STATE;
  }

  /**
   * Returns the ids of the suggested folders that are on screen, or undefined if no bar is painted.
   * @param {Selection | undefined} selection
   */
  getPaintedFolderIds(selection) {
    const state = this.getState(selection);
    return state.status === "painted" ? state.folderIds : undefined;
  }

  /**
   * @param {Selection} selection
   * @param {BarEvent} event
   */
  dispatch(selection, event) {
    const state = getNextBarState(this.getState(selection), event);
    this.#states.set(selection, state);
    if (event.type === "painted" && state.status === "painted") {
      this.onPainted.emit();
    }
  }
}
