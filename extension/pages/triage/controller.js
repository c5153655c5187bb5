/** Turns the user's clicks and keys in triage into changes of the state. */

import { addClickListeners, getElement } from "../components/dom.js";
import { FolderDialog } from "../components/folder-dialog.js";
import { createFilingCommands } from "./filing-commands.js";
import { mountFilterControls } from "./filter-controls.js";
import { getCommand } from "./keymap.js";
import { getRowItems, isHeading } from "./outline.js";
import { isTrash } from "./plan.js";
import { renderRow } from "./rows.js";
import { TriageView } from "./view.js";
import { VirtualList } from "./virtual-list.js";

/** @import { Command, OperandCommand, PageCommand, RowCommand } from "./keymap.js" */
/** @import { Row } from "./outline.js" */
/** @import { Item } from "./plan.js" */
/** @import { TriageState } from "./state.js" */

/**
 * @typedef {object} Environment
 * @property {number} tabId
 * @property {messenger.messages.tags.MessageTag[]} tags
 * @property {messenger.accounts.MailAccount[]} accounts
 */

/**
 * Creates the view, and adds the input listeners.
 * @param {TriageState} state
 * @param {Environment} environment
 */
export function mountTriage(state, { tabId, tags, accounts }) {
  const listElement = getElement("list");
  const rowContext = {
    toggleChecks: (/** @type {Row} */ row) =>
      editPlan(() => state.plan.toggleChecks(getRowItems(row))),
    openRow,
    continuesConversation,
    tagsByKey: new Map(tags.map((tag) => [tag.key, tag])),
  };
  /** @type {VirtualList<Row>} */
  const list = new VirtualList(listElement, (row, index) => renderRow(row, index, rowContext));
  const view = new TriageView(state, list, runCommand);
  const { outline } = view;
  const folderDialog = new FolderDialog();
  const rootIdByAccountId = new Map(
    accounts.map(({ id, rootFolder }) => [id, rootFolder.id ?? ""]),
  );
  const operandCommands = createFilingCommands(state, view, folderDialog, rootIdByAccountId);
  const filterControls = mountFilterControls((filter, sortOrder) => {
    state.recordInteraction();
    rangeStartIndex = undefined;
    Object.assign(outline, { filter, sortOrder });
    view.renderRows("unpin");
    list.moveCursor(0);
  });
  /** @type {number | undefined} The row at which the range that Shift is extending starts. */
  let rangeStartIndex;

  /**
   * @param {Item} item
   * @param {number} rowIndex
   */
  function continuesConversation({ conversation }, rowIndex) {
    const previousRow = list.rows[rowIndex - 1];
    return Boolean(conversation && !isHeading(previousRow) && conversation.includes(previousRow));
  }

  /** @param {() => unknown} changeMarks */
  function editPlan(changeMarks) {
    rangeStartIndex = undefined;
    changeMarks();
    view.rerenderRows();
  }

  /** @param {{previousIndex: number, event: KeyboardEvent | MouseEvent}} navigation */
  function handleNavigation({ previousIndex, event }) {
    const row = list.cursorRow;
    if (event.shiftKey) {
      // Each step replaces the previous range, so that the range can shrink, and is undone as one.
      const startIndex = rangeStartIndex ?? previousIndex;
      const items = outline.getRangeItems(startIndex, list.cursorIndex);
      if (rangeStartIndex !== undefined) {
        state.plan.undoEdit();
      }
      editPlan(() => state.plan.markRange(items));
      rangeStartIndex = items.length > 0 ? startIndex : undefined;
    } else if (row && event instanceof MouseEvent && (event.ctrlKey || event.metaKey)) {
      toggleMarks(row);
    } else {
      rangeStartIndex = undefined;
    }
  }

  /** @param {Row} row */
  function toggleMarks(row) {
    editPlan(() => state.plan.toggleMarks(getRowItems(row)));
  }

  function markAll() {
    listElement.focus();
    const areAllMarked = outline.items.every((item) => item.isMarked);
    editPlan(() =>
      areAllMarked ? state.plan.toggleMarks(outline.items) : state.plan.markRange(outline.items),
    );
  }

  function toggleDeletions() {
    const items = outline.items.filter(({ target, header }) => isTrash(target) && !header.flagged);
    editPlan(() => state.plan.toggleChecks(items));
    const headingIndex = list.rows.findIndex((row) => isTrash(row.target));
    if (headingIndex !== -1) {
      list.scrollToRow(headingIndex);
    }
  }

  /**
   * @param {Row | undefined} row Undefined applies to all groups.
   * @param {boolean} isCollapsed
   */
  function setCollapsed(row, isCollapsed) {
    const cursorHeading = list.cursorRow && outline.getHeading(list.cursorRow);
    if (isCollapsed && cursorHeading) {
      list.moveCursor(list.rows.indexOf(cursorHeading));
    }
    rangeStartIndex = undefined;
    outline.setCollapsed(row && outline.getHeading(row)?.key, isCollapsed);
    view.renderRows();
  }

  /** @param {Row} row */
  function openRow(row) {
    if (isHeading(row)) {
      setCollapsed(row, !row.isCollapsed);
    } else {
      messenger.messageDisplay.open({ messageId: row.header.id, location: "window" });
    }
  }

  function fileChecked() {
    const checkedItems = outline.items.filter(({ isChecked, target }) => isChecked && target);
    if (checkedItems.length > 0 && view.areChecksStable) {
      state.plan.clearMarks();
      state.fileAsSuggested(checkedItems);
    }
  }

  function undoEditOrAction() {
    if (state.plan.undoEdit()) {
      editPlan(() => {});
    } else {
      state.undoAction();
    }
  }

  /** Leaves the innermost of these: the filter field, the marks, the filter's text, and triage. */
  function cancel() {
    if (document.activeElement === getElement("filter-text")) {
      filterControls.clearText();
      listElement.focus();
    } else if (view.operand?.kind === "marked") {
      editPlan(() => state.plan.clearMarks());
    } else if (!filterControls.clearText()) {
      messenger.tabs.remove(tabId);
    }
  }

  /** @type {Record<PageCommand, () => unknown>} */
  const pageCommands = {
    cancel,
    fileChecked,
    markAll,
    toggleDeletions,
    undo: undoEditOrAction,
    refresh: () => state.refreshGroups(),
    filter: filterControls.focusText,
    expandAll: () => setCollapsed(undefined, false),
    collapseAll: () => setCollapsed(undefined, true),
  };

  /** @type {Record<RowCommand, (row: Row) => unknown>} */
  const rowCommands = {
    toggle: toggleMarks,
    open: openRow,
    expand: (row) => setCollapsed(row, false),
    collapse: (row) => setCollapsed(row, true),
  };

  /** @param {Command} command */
  function runCommand(command) {
    state.recordInteraction();
    if (command in pageCommands) {
      pageCommands[/** @type {PageCommand} */ (command)]();
    } else if (command in rowCommands) {
      if (list.cursorRow) {
        rowCommands[/** @type {RowCommand} */ (command)](list.cursorRow);
      }
    } else if (view.operand && view.isOperandStable) {
      operandCommands[/** @type {OperandCommand} */ (command)](view.operand);
    }
  }

  /** @param {KeyboardEvent} event */
  function handleKeyDown(event) {
    if (folderDialog.isOpen || document.querySelector(":popover-open") || event.isComposing) {
      return;
    }
    const isListFocused = event.target === listElement;
    const otherFocus = event.target === getElement("filter-text") ? "text" : "control";
    const command = getCommand(event, isListFocused ? "list" : otherFocus);
    if (command) {
      event.preventDefault();
      if (!event.repeat) {
        runCommand(command);
      }
    }
  }

  window.addEventListener("keydown", handleKeyDown);
  list.onNavigated.addListener(() => state.recordInteraction(), handleNavigation);
  state.onRowsChanged.addListener(() => (rangeStartIndex = undefined));
  listElement.addEventListener("wheel", () => state.recordInteraction(), { passive: true });
  getElement("content").addEventListener("pointermove", ({ movementX, movementY }) => {
    if (movementX || movementY) {
      state.recordPointerMove();
    }
  });
  /** @param {() => unknown} listener */
  const thenFocusList = (listener) => () => {
    listElement.focus();
    listener();
  };
  addClickListeners({
    file: thenFocusList(() => runCommand("fileChecked")),
    undo: thenFocusList(() => state.undoAction()),
    refresh: thenFocusList(() => runCommand("refresh")),
    stop: thenFocusList(() => state.stopReading()),
  });

  return view;
}
