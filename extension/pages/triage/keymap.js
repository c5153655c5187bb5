/** Maps key presses in triage to command names. */

/**
 * @typedef {"cancel" | "fileChecked" | "undo" | "refresh" | "markAll" | "toggleDeletions" | "filter"
 *   | "expandAll" | "collapseAll"} PageCommand
 * @typedef {"toggle" | "open" | "expand" | "collapse"} RowCommand
 * @typedef {"chooseFirst" | "chooseSecond" | "chooseThird" | "pickFolder" | "createFolder"
 *   | "archive" | "trash" | "acceptTags" | "confirmFolder"} OperandCommand
 * @typedef {PageCommand | RowCommand | OperandCommand} Command
 */

/** @type {Record<string, Command>} Applies wherever the focus is. */
const PAGE_KEYMAP = { Escape: "cancel", "Ctrl+Enter": "fileChecked", "Ctrl+F": "filter" };

/** @type {Record<string, Command>} Applies unless a text field has the focus. */
const CONTROL_KEYMAP = { ...PAGE_KEYMAP, "Ctrl+A": "markAll", "Ctrl+Z": "undo" };

/** @type {Record<string, Command>} Applies while the list has the focus. */
const LIST_KEYMAP = {
  ...CONTROL_KEYMAP,
  " ": "toggle",
  Enter: "open",
  ArrowRight: "expand",
  ArrowLeft: "collapse",
  // Thunderbird's keys for all threads.
  "*": "expandAll",
  "\\": "collapseAll",
  "/": "filter",
  1: "chooseFirst",
  2: "chooseSecond",
  3: "chooseThird",
  4: "pickFolder",
  N: "createFolder",
  A: "archive",
  Delete: "trash",
  // A Mac keyboard labels this key "delete".
  Backspace: "trash",
  T: "acceptTags",
  K: "confirmFolder",
  D: "toggleDeletions",
  R: "refresh",
};

const KEYMAP_BY_FOCUS = { text: PAGE_KEYMAP, control: CONTROL_KEYMAP, list: LIST_KEYMAP };
/** Many layouts type these with Shift or AltGr on a digit's key. */
const SYMBOL_KEYS = ["*", "\\", "/"];

/**
 * @param {KeyboardEvent} event
 * @param {keyof typeof KEYMAP_BY_FOCUS} focus The kind of element that has the focus.
 * @returns {Command | undefined}
 */
export function getCommand({ key, code, altKey, ctrlKey, metaKey, shiftKey }, focus) {
  const keymap = KEYMAP_BY_FOCUS[focus];
  if (SYMBOL_KEYS.includes(key) && !ctrlKey && !metaKey) {
    return keymap[key];
  }
  const hasControl = ctrlKey || metaKey;
  if (altKey || (hasControl && shiftKey)) {
    return undefined;
  }
  // Fall back on the physical key: French layouts need Shift for digits, and Russian ones have no
  // Latin letters.
  const digit = /^Digit(\d)$/.exec(code)?.[1];
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : /^Key(\w)$/.exec(code)?.[1];
  const keyName = `${hasControl ? "Ctrl+" : ""}${digit ?? letter ?? key}`;
  return keymap[keyName];
}
