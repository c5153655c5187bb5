/** Renders one message of an entry. A lookup scans a folder, so only visible rows are looked up. */

import { getText } from "../../shared/i18n.js";
import { getHostCommand } from "../../shared/installer.js";
import { getAuthorName } from "../components/author-name.js";
import { createElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { showResult } from "./result-banner.js";
import { getLocation, getMessageText, isMissing, lookUpMessages } from "./locations.js";

/** @import { EntryView, MoveView } from "../../background/ui/history.js" */

/** A search of all folders takes long for each message, so scrolling can interrupt a series. */
const MAX_FULL_LOOKUPS = 4;

/** @type {WeakMap<Element, {move: MoveView, render: () => void}>} */
const rowStates = new WeakMap();
/** @type {Set<Element>} */
const visibleRows = new Set();
/** @type {Set<Element>} Visible rows that have not been looked up since they appeared. */
const staleRows = new Set();
let isLookingUp = false;

const visibilityObserver = new IntersectionObserver((changes) => {
  for (const { target: row, isIntersecting } of changes) {
    for (const rows of [visibleRows, staleRows]) {
      rows[isIntersecting ? "add" : "delete"](row);
    }
  }
  lookUpStaleRows();
});

/** Looks the visible messages up again, because they can have moved. */
export function refreshVisibleRows() {
  for (const row of visibleRows) {
    staleRows.add(row);
  }
  lookUpStaleRows();
}

/** @param {Set<Element>} rows */
function getRowStates(rows) {
  return [...rows].flatMap((row) => rowStates.get(row) ?? []);
}

async function lookUpStaleRows() {
  if (isLookingUp) {
    return;
  }
  isLookingUp = true;
  try {
    for (;;) {
      const searchAllFolders = staleRows.size === 0;
      const states = searchAllFolders
        ? getRowStates(visibleRows).filter(needsFullLookup).slice(0, MAX_FULL_LOOKUPS)
        : getRowStates(staleRows);
      if (states.length === 0) {
        return;
      }
      staleRows.clear();
      const moves = states.map(({ move }) => move);
      await lookUpMessages(moves, { searchAllFolders });
      for (const { render } of getRowStates(visibleRows)) {
        render();
      }
    }
  } finally {
    isLookingUp = false;
  }
}

/** @param {{move: MoveView}} state */
function needsFullLookup({ move }) {
  return !getLocation(move) && !isMissing(move, { searchAllFolders: true });
}

/**
 * @param {EntryView} entry
 * @param {MoveView} move
 */
export function createMessageRow(entry, move) {
  const sender = createElement("bdi", { className: "sender" });
  const subjectButton = createElement("button", { className: "link message" });
  const state = createElement("span", { className: "muted state" });
  const moveButton = createElement("button", { className: "refile" }, getText("historyMoveTo"));
  const undoControl = move.undone
    ? createElement("span", { className: "muted undone" }, getText("historyUndone"))
    : createUndoButton(entry, [move.position], getText("undo"));
  const controls = createElement("div", { className: "controls" }, state, undoControl, moveButton);
  const row = createElement("li", { className: "row" }, sender, subjectButton, controls);
  row.dataset.key = String(move.position);

  function render() {
    const text = getMessageText(move);
    const location = getLocation(move);
    const isGone = isMissing(move, { searchAllFolders: true });
    const subject = text && (text.subject || getText("noSubject"));
    sender.textContent = text ? getAuthorName(text.author) : "";
    sender.title = text?.author ?? "";
    subjectButton.replaceChildren(
      subject ? createElement("bdi", {}, subject) : isGone ? getText("historyGone") : "…",
    );
    subjectButton.title = subject ?? "";
    subjectButton.disabled = isGone;
    if (location?.isInOtherFolder) {
      state.textContent = getText("historyNowIn", location.folderLabel);
    } else {
      state.textContent = isGone && subject ? getText("historyGone") : "";
    }
    moveButton.hidden = isGone;
    // The original of a copy is found elsewhere while the copy's folder is not loaded.
    undoControl.hidden = Boolean(location?.isInOtherFolder) && !move.undone && !move.copy;
    for (const control of [moveButton, undoControl]) {
      control.ariaDescription = subject ?? null;
    }
  }

  subjectButton.addEventListener("click", async () => {
    if (!(await callBackground("showHistoryMessage", move))) {
      showResult({ text: getText("historyGone"), isProblem: true });
    }
  });
  moveButton.addEventListener("click", async () => {
    const { openRefileDialog } = await import("./refile-dialog.js");
    await openRefileDialog(move);
  });
  render();
  rowStates.set(row, { move, render });
  visibilityObserver.observe(row);
  return row;
}

/**
 * @param {EntryView} entry
 * @param {number[] | undefined} positions Of the moves to revert. If undefined, all.
 * @param {string} label
 */
export function createUndoButton({ name, ruleId }, positions, label) {
  const button = createElement("button", { className: "undo" }, label);
  button.addEventListener("click", async () => {
    // The attribute `disabled` would take the focus away.
    if (button.ariaDisabled) {
      return;
    }
    button.ariaDisabled = "true";
    try {
      showResult(await callBackground("undoHistoryMoves", { name, ruleId }, positions));
    } catch (error) {
      console.warn(error);
      showResult({ text: getText("status_dead", getHostCommand()), isProblem: true });
    }
    button.ariaDisabled = null;
  });
  return button;
}
