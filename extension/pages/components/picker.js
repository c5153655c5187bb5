/** A search field with a list of results (an ARIA combobox), operated with arrow keys and Enter. */

import { normalizeText } from "../../shared/folder-search.js";
import { createElement } from "./dom.js";

/** Row elements are created in batches of this size, as the list is scrolled. */
const RENDER_BATCH_SIZE = 30;
const PAGE_ROW_COUNT = 8;
/** A click or Enter this soon after its row was replaced was meant for the previous row. */
const REACTION_TIME_MS = 400;

/**
 * @typedef {object} PickerRow
 * @property {string} key Identifies the row across searches.
 * @property {() => (Node | string)[]} render
 * @property {(event: MouseEvent | KeyboardEvent) => void} choose
 * @property {string} [name] Typing it and Enter chooses the row, even before the rows have loaded.
 * @property {boolean} [needsExplicitChoice] The row is never highlighted by default, so that a typo
 *   cannot choose it. The first Enter highlights it.
 *
 * @typedef {(query: string) => PickerRow[]} RowSearch
 */

export class Picker {
  /** Whether an Enter that is pressed before the rows have loaded can choose a row. */
  acceptsEarlyEnter = true;
  #input;
  #list;
  /** @type {RowSearch | undefined} */
  #search;
  /** @type {PickerRow[]} */
  #rows = [];
  #highlightIndex = -1;
  #hasUserNavigated = false;
  /** @type {KeyboardEvent | undefined} An early Enter that no other key has followed. */
  #earlyEnter;
  /** @type {{time: number, highlightedKey?: string, hoveredRows?: PickerRow[]} | undefined} */
  #lastUpdate;

  /**
   * @param {HTMLInputElement} input
   * @param {HTMLElement} list
   */
  constructor(input, list) {
    this.#input = input;
    this.#list = list;
    Object.assign(input, {
      role: "combobox",
      ariaExpanded: "true",
      ariaAutoComplete: "list",
      spellcheck: false,
    });
    input.setAttribute("aria-controls", list.id);
    Object.assign(list, { role: "listbox", tabIndex: -1 });
    input.addEventListener("input", () => {
      this.#lastUpdate = undefined;
      this.#renderResults();
    });
    input.addEventListener("keydown", (event) => this.#handleKeyDown(event));
    // Keep the focus in the search field.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("scroll", () => {
      if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) {
        this.#renderRowsUpTo(list.childElementCount + RENDER_BATCH_SIZE);
      }
    });
  }

  /**
   * @param {RowSearch | undefined} search Undefined empties the list.
   * @param {number} [highlightIndex] The row to highlight if the query is empty.
   */
  setSearch(search, highlightIndex) {
    this.#search = search;
    this.#hasUserNavigated = false;
    this.#lastUpdate = undefined;
    this.#renderResults(this.#input.value ? undefined : highlightIndex);
    const earlyEnter = this.#earlyEnter;
    this.#earlyEnter = undefined;
    if (earlyEnter && this.acceptsEarlyEnter) {
      this.#findRowByName()?.choose(earlyEnter);
    }
  }

  /**
   * Replaces rows that the user may be about to choose from. A highlight that the user has placed,
   * by typing or with the arrow keys, stays on its row.
   * @param {RowSearch} search
   * @param {number} [highlightIndex] The row to highlight otherwise.
   */
  updateSearch(search, highlightIndex) {
    const highlightedKey = this.#rows[this.#highlightIndex]?.key;
    const hoveredRows = this.#list.matches(":hover") ? this.#rows : undefined;
    this.#lastUpdate = { time: performance.now(), highlightedKey, hoveredRows };
    this.#search = search;
    if (this.#input.value || this.#hasUserNavigated) {
      this.#renderResults();
      this.#highlightRow(this.#rows.findIndex(({ key }) => key === highlightedKey));
    } else {
      this.#renderResults(highlightIndex);
    }
  }

  /** Renders the same rows again, and keeps the highlight. */
  rerender() {
    this.#renderResults(this.#highlightIndex);
  }

  /**
   * Returns the only row whose name equals, or else starts with, the query. A fuzzy match is not
   * chosen before the user has seen it.
   */
  #findRowByName() {
    const query = normalizeText(this.#input.value).trim();
    if (!query) {
      return undefined;
    }
    const prefixMatches = this.#rows.filter(({ name = "" }) =>
      normalizeText(name).startsWith(query),
    );
    const exactMatches = prefixMatches.filter(({ name = "" }) => normalizeText(name) === query);
    return [exactMatches, prefixMatches].find((matches) => matches.length === 1)?.[0];
  }

  /** @param {number} [highlightIndex] */
  #renderResults(highlightIndex) {
    this.#rows = this.#search?.(this.#input.value) ?? [];
    this.#list.replaceChildren();
    this.#renderRowsUpTo(RENDER_BATCH_SIZE);
    this.#highlightRow(highlightIndex ?? (this.#rows[0]?.needsExplicitChoice ? -1 : 0));
  }

  /** @param {number} rowCount */
  #renderRowsUpTo(rowCount) {
    const endIndex = Math.min(rowCount, this.#rows.length);
    for (let index = this.#list.childElementCount; index < endIndex; index++) {
      const properties = {
        id: `option-${index}`,
        role: "option",
        ariaSelected: "false",
        ariaSetSize: String(this.#rows.length),
        ariaPosInSet: String(index + 1),
      };
      const option = createElement("li", properties, ...this.#rows[index].render());
      option.addEventListener("click", (event) => this.#handleClick(index, event));
      this.#list.append(option);
    }
  }

  /** @param {number} index -1 highlights no row. */
  #highlightRow(index) {
    this.#list.children[this.#highlightIndex]?.setAttribute("aria-selected", "false");
    this.#highlightIndex = Math.min(index, this.#rows.length - 1);
    this.#renderRowsUpTo(this.#highlightIndex + PAGE_ROW_COUNT);
    const option = this.#list.children[this.#highlightIndex];
    option?.setAttribute("aria-selected", "true");
    option?.scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  /** Returns the last update if the user has had no time to react to it. */
  #getUnseenUpdate() {
    const update = this.#lastUpdate;
    return update && performance.now() - update.time < REACTION_TIME_MS ? update : undefined;
  }

  /**
   * @param {number} index
   * @param {MouseEvent} event
   */
  #handleClick(index, event) {
    const row = this.#rows[index];
    const seenRows = this.#getUnseenUpdate()?.hoveredRows ?? this.#rows;
    const isDoubleClick = event.detail > 1;
    if (!isDoubleClick && seenRows[index]?.key === row.key) {
      row.choose(event);
    }
  }

  /** @param {KeyboardEvent} event */
  #handleKeyDown(event) {
    if (event.isComposing) {
      return;
    }
    this.#earlyEnter = event.key === "Enter" && !this.#search ? event : undefined;
    const offsetByKey = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROW_COUNT,
      PageUp: -PAGE_ROW_COUNT,
    };
    const offset = offsetByKey[/** @type {keyof typeof offsetByKey} */ (event.key)];
    if (offset) {
      event.preventDefault();
      this.#hasUserNavigated = true;
      this.#lastUpdate = undefined;
      this.#highlightRow(Math.max(0, this.#highlightIndex + offset));
    } else if (event.key === "Enter") {
      event.preventDefault();
      const row = this.#rows[this.#highlightIndex];
      const update = this.#getUnseenUpdate();
      if (!row) {
        this.#highlightRow(0);
      } else if (!event.repeat && (!update || update.highlightedKey === row.key)) {
        row.choose(event);
      }
    }
  }
}
