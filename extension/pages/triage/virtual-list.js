/** An ARIA grid with a keyboard cursor. Rows have a fixed height, and only visible ones exist. */

import { Emitter } from "../../shared/emitter.js";
import { createElement } from "../components/dom.js";

const ROW_HEIGHT_PX = 28;
/** The number of rows that are rendered above and below the viewport. */
const OVERSCAN_ROW_COUNT = 8;

/** @template Row */
export class VirtualList {
  /** The cursor has moved, or its row was rendered again. */
  onCursorChanged = new Emitter();
  /**
   * @type {Emitter<{previousIndex: number, event: KeyboardEvent | MouseEvent}>} The user has moved
   *   the cursor.
   */
  onNavigated = new Emitter();
  /** @type {Row[]} */
  rows = [];
  cursorIndex = 0;
  #viewport;
  #renderRow;
  #rowContainer = createElement("div", { role: "rowgroup" });
  /** @type {Map<number, HTMLElement>} By row index. */
  #rowElements = new Map();

  /**
   * @param {HTMLElement} viewport The element that scrolls.
   * @param {(row: Row, index: number) => HTMLElement} renderRow A result with the class "marked" is
   *   selected.
   */
  constructor(viewport, renderRow) {
    this.#viewport = viewport;
    this.#renderRow = renderRow;
    viewport.style.setProperty("--row-height", `${ROW_HEIGHT_PX}px`);
    viewport.append(this.#rowContainer);
    viewport.addEventListener("scroll", () => this.#renderVisibleRows());
    viewport.addEventListener("keydown", (event) => this.#handleKeyDown(event));
    new ResizeObserver(() => this.#renderVisibleRows()).observe(viewport);
  }

  /** @returns {Row | undefined} */
  get cursorRow() {
    return this.rows[this.cursorIndex];
  }

  /**
   * Renders `rows`. If the cursor is in the viewport, it keeps its position there.
   * @param {Row[]} rows
   * @param {number} [cursorIndex]
   */
  setRows(rows, cursorIndex = this.cursorIndex) {
    const { scrollTop, clientHeight } = this.#viewport;
    const cursorOffset = this.cursorIndex * ROW_HEIGHT_PX - scrollTop;
    const isCursorVisible = cursorOffset > -ROW_HEIGHT_PX && cursorOffset < clientHeight;
    this.rows = rows;
    this.cursorIndex = this.#clampIndex(cursorIndex);
    this.#viewport.ariaRowCount = String(rows.length);
    this.#rowContainer.style.height = `${rows.length * ROW_HEIGHT_PX}px`;
    if (isCursorVisible) {
      this.#viewport.scrollTop = this.cursorIndex * ROW_HEIGHT_PX - cursorOffset;
    }
    this.#rowElements.clear();
    this.#rowContainer.replaceChildren();
    this.#renderVisibleRows();
    this.onCursorChanged.emit();
  }

  /**
   * Moves the cursor, and scrolls as little as necessary to show it.
   * @param {number} index
   */
  moveCursor(index) {
    const rowTop = this.#clampIndex(index) * ROW_HEIGHT_PX;
    const { scrollTop, clientHeight } = this.#viewport;
    const minScrollTop = rowTop + ROW_HEIGHT_PX - clientHeight;
    this.#viewport.scrollTop = Math.min(rowTop, Math.max(scrollTop, minScrollTop));
    this.#setCursor(index);
  }

  /**
   * Moves the cursor, and scrolls its row to the top of the viewport.
   * @param {number} index
   */
  scrollToRow(index) {
    this.#viewport.scrollTop = index * ROW_HEIGHT_PX;
    this.moveCursor(index);
  }

  /** @param {number} index */
  #setCursor(index) {
    this.cursorIndex = this.#clampIndex(index);
    this.#renderVisibleRows();
    this.onCursorChanged.emit();
  }

  /** @param {number} index */
  #clampIndex(index) {
    return Math.max(0, Math.min(index, this.rows.length - 1));
  }

  #renderVisibleRows() {
    const { scrollTop, clientHeight } = this.#viewport;
    const startIndex = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT_PX) - OVERSCAN_ROW_COUNT);
    const rowCount = Math.ceil(clientHeight / ROW_HEIGHT_PX) + 2 * OVERSCAN_ROW_COUNT;
    const endIndex = Math.min(this.rows.length, startIndex + rowCount);
    for (const [index, element] of this.#rowElements) {
      if (index < startIndex || index >= endIndex) {
        element.remove();
        this.#rowElements.delete(index);
      }
    }
    // Each row is inserted before the next one, which keeps the DOM in order for screen readers.
    for (let index = endIndex - 1; index >= startIndex; index--) {
      const element = this.#rowElements.get(index) ?? this.#insertRow(index);
      const isCursor = index === this.cursorIndex;
      element.classList.toggle("cursor", isCursor);
      element.ariaSelected = String(isCursor || element.classList.contains("marked"));
    }
    const cursorId = this.#rowElements.get(this.cursorIndex)?.id ?? "";
    this.#viewport.setAttribute("aria-activedescendant", cursorId);
  }

  /** @param {number} index */
  #insertRow(index) {
    const element = Object.assign(this.#renderRow(this.rows[index], index), {
      id: `row-${index}`,
      role: "row",
      ariaRowIndex: `${index + 1}`,
    });
    element.style.top = `${index * ROW_HEIGHT_PX}px`;
    element.addEventListener("mousedown", (event) => {
      event.preventDefault();
      this.#viewport.focus();
      const previousIndex = this.cursorIndex;
      this.#setCursor(index);
      this.onNavigated.emit({ previousIndex, event });
    });
    this.#rowContainer.insertBefore(element, this.#rowElements.get(index + 1) ?? null);
    this.#rowElements.set(index, element);
    return element;
  }

  /** @param {KeyboardEvent} event */
  #handleKeyDown(event) {
    const pageRowCount = Math.floor(this.#viewport.clientHeight / ROW_HEIGHT_PX) - 1;
    const offset = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRowCount,
      PageUp: -pageRowCount,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (offset) {
      event.preventDefault();
      const previousIndex = this.cursorIndex;
      this.moveCursor(previousIndex + offset);
      this.onNavigated.emit({ previousIndex, event });
    }
  }
}
