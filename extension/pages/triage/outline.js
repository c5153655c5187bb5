/**
 * Turns triage's groups into rows: it filters, sorts and collapses them, and finds the cursor's row
 * after a change. It does not use the DOM.
 */

import { createGroupFilter, EMPTY_FILTER } from "./filter.js";
import { isRemainder, sortGroups } from "./sorting.js";

/** @import { Group, Item } from "./plan.js" */
/** @import { SortOrder } from "./sorting.js" */

/** With more messages than this, groups start collapsed, so that many of them fit on screen. */
export const MAX_EXPANDED_COUNT = 100;

/**
 * @typedef {Group & {isCollapsed: boolean}} Heading Its `items` are those that match the filter.
 * @typedef {Heading | Item} Row
 *
 * @typedef {object} Operand The messages on which a filing key acts.
 * @property {"marked" | "group" | "message"} kind
 * @property {Item[]} items For "message", its conversation.
 * @property {Row} row The cursor's.
 */

/**
 * @param {Row} row
 * @returns {row is Heading}
 */
export function isHeading(row) {
  return "items" in row;
}

/** @param {Row} row */
export function getRowItems(row) {
  return isHeading(row) ? row.items : [row];
}

export class TriageOutline {
  filter = EMPTY_FILTER;
  /** @type {SortOrder} */
  sortOrder = "best";
  /** @type {Row[]} */
  rows = [];
  /** @type {Item[]} The items that match the filter, including those in collapsed groups. */
  items = [];
  /** @type {Map<string | undefined, Heading>} By group key, in the order of the rows. */
  #headings = new Map();
  /** @type {Map<string, boolean>} The user's choices, by group key. */
  #isCollapsedByKey = new Map();
  #collapsesByDefault = false;
  /** @type {string[]} The keys of the groups that precede the host's order. */
  #pinnedKeys = [];

  /**
   * Builds the rows without regard to the previous ones.
   * @param {Group[]} groups
   */
  resetRows(groups) {
    const itemCount = groups.reduce((count, { items }) => count + items.length, 0);
    this.#collapsesByDefault = itemCount > MAX_EXPANDED_COUNT && groups.length > 1;
    this.#isCollapsedByKey.clear();
    this.#pinnedKeys = [];
    this.#buildRows(groups);
  }

  /**
   * Builds the rows again, and returns the cursor's new index.
   * @param {Group[]} groups
   * @param {number} cursorIndex
   * @param {"pin" | "unpin"} [orderChange] "pin" keeps the groups down to the cursor's at the top,
   *   so that no new group appears above the cursor. "unpin" restores the host's order.
   */
  updateRows(groups, cursorIndex, orderChange) {
    const previousRows = this.rows;
    const previousKeys = previousRows
      .slice(0, cursorIndex + 1)
      .filter(isHeading)
      .map(getKey);
    const previousKey = previousKeys.at(-1);
    if (orderChange === "unpin") {
      this.#pinnedKeys = [];
    }
    this.#buildRows(groups);
    const cursor = this.#findCursor(previousRows, cursorIndex, previousKey);
    if (!cursor) {
      return 0;
    }
    const cursorKey = isHeading(cursor) ? cursor.key : (cursor.groupKey ?? "");
    const needsExpanding = !isHeading(cursor) && this.#headings.get(cursorKey)?.isCollapsed;
    if (needsExpanding) {
      this.#isCollapsedByKey.set(cursorKey, false);
    }
    if (orderChange === "pin") {
      this.#pinnedKeys = [...previousKeys.filter((key) => key !== cursorKey), cursorKey];
    }
    if (needsExpanding || orderChange === "pin") {
      this.#buildRows(groups);
    }
    return isHeading(cursor) ? this.#getHeadingIndex(cursorKey) : this.rows.indexOf(cursor);
  }

  /**
   * Returns the index of the item's row or, if its group is collapsed, of the heading; or -1.
   * @param {Item} item
   */
  findRowIndex(item) {
    const rowIndex = this.rows.indexOf(item);
    return rowIndex === -1 ? this.#getHeadingIndex(item.groupKey) : rowIndex;
  }

  /** @param {Row} row */
  getHeading(row) {
    return isHeading(row) ? row : this.#headings.get(row.groupKey);
  }

  /**
   * Takes effect at the next `updateRows`.
   * @param {string | undefined} groupKey Undefined applies to all groups.
   * @param {boolean} isCollapsed
   */
  setCollapsed(groupKey, isCollapsed) {
    if (groupKey !== undefined) {
      this.#isCollapsedByKey.set(groupKey, isCollapsed);
      return;
    }
    this.#collapsesByDefault = isCollapsed;
    this.#isCollapsedByKey = new Map(
      this.#headings.values().map(({ key }) => /** @type {const} */ ([key, isCollapsed])),
    );
  }

  /**
   * Returns the items of the rows between two indexes, inclusive. A heading counts only if it is
   * collapsed.
   * @param {number} firstIndex
   * @param {number} secondIndex
   */
  getRangeItems(firstIndex, secondIndex) {
    return this.rows
      .slice(Math.min(firstIndex, secondIndex), Math.max(firstIndex, secondIndex) + 1)
      .flatMap((row) => (isHeading(row) && !row.isCollapsed ? [] : getRowItems(row)));
  }

  /**
   * Returns the marked items that match the filter, or else those of the cursor's row.
   * @param {number} cursorIndex
   * @returns {Operand | undefined}
   */
  getOperand(cursorIndex) {
    const row = this.rows.at(cursorIndex);
    if (!row) {
      return undefined;
    }
    const markedItems = this.items.filter((item) => item.isMarked);
    if (markedItems.length > 0) {
      return { kind: "marked", items: markedItems, row };
    }
    if (isHeading(row)) {
      return { kind: "group", items: row.items, row };
    }
    const { conversation } = row;
    const siblings = conversation ? (this.getHeading(row)?.items ?? []) : [row];
    const items = siblings.filter(
      (item) => item === row || (item.conversation === conversation && !item.header.flagged),
    );
    return { kind: "message", items, row };
  }

  /** @param {Group[]} groups */
  #buildRows(groups) {
    const filterGroup = createGroupFilter(this.filter);
    const matchingGroups = groups
      .map((group) => ({ ...group, items: filterGroup(group) }))
      .filter(({ items }) => items.length > 0);
    const rankByKey = new Map(this.#pinnedKeys.map((key, rank) => [key, rank]));
    /** @param {Group} group */
    const getRank = ({ key }) => rankByKey.get(key) ?? rankByKey.size;
    matchingGroups.sort((first, second) => getRank(first) - getRank(second));

    const headings = sortGroups(matchingGroups, this.sortOrder).map((group) => {
      const isCollapsed =
        this.#isCollapsedByKey.get(group.key) ?? (this.#collapsesByDefault && !isRemainder(group));
      return { ...group, isCollapsed };
    });
    this.#headings = new Map(headings.map((heading) => [heading.key, heading]));
    this.items = headings.flatMap(({ items }) => items);
    this.rows = headings.flatMap((heading) =>
      heading.isCollapsed ? [heading] : [heading, ...heading.items],
    );
  }

  /**
   * Returns the row that succeeds the cursor's: the same one, or else the next, or else the last.
   * @param {Row[]} previousRows
   * @param {number} cursorIndex In `previousRows`.
   * @param {string | undefined} previousKey The key of the cursor's group in `previousRows`.
   */
  #findCursor(previousRows, cursorIndex, previousKey) {
    const presentItems = new Set(this.items);
    const followingRows = previousRows.slice(cursorIndex);
    const [cursorRow] = followingRows;
    if (cursorRow && !isHeading(cursorRow)) {
      // From a message, the cursor prefers a message, so that the next key does not file a group.
      /** @param {Row} row */
      const isPresent = (row) => !isHeading(row) && presentItems.has(row);
      /** @param {Row} row */
      const isInSameGroup = (row) => isPresent(row) && getKey(row) === previousKey;
      const nextHeadingIndex = followingRows.findIndex((row) => isHeading(row) && row.isCollapsed);
      const messageRow =
        followingRows.find(isInSameGroup) ??
        followingRows
          .slice(0, nextHeadingIndex === -1 ? undefined : nextHeadingIndex)
          .find(isPresent) ??
        previousRows.findLast(isInSameGroup);
      if (messageRow) {
        return messageRow;
      }
    }
    for (const heading of followingRows.filter(isHeading)) {
      const successor = this.#findSuccessor(heading, presentItems);
      if (successor) {
        return successor;
      }
    }
    const lastHeading = [...this.#headings.values()].at(-1);
    return cursorRow && !isHeading(cursorRow) ? this.rows.at(-1) : lastHeading;
  }

  /**
   * Returns the heading with the same key, or else the one that has most of the heading's items.
   * @param {Heading} heading Of the previous rows.
   * @param {Set<Item>} presentItems
   */
  #findSuccessor({ key, items }, presentItems) {
    const remainingItems = items.filter((item) => presentItems.has(item));
    const keysBySize = [...Map.groupBy(remainingItems, getKey)]
      .sort(([, first], [, second]) => second.length - first.length)
      .map(([groupKey]) => groupKey);
    const candidates = keysBySize.flatMap((groupKey) => this.#headings.get(groupKey) ?? []);
    return this.#headings.get(key) ?? candidates.find((heading) => !isRemainder(heading));
  }

  /** @param {string | undefined} groupKey */
  #getHeadingIndex(groupKey) {
    return this.rows.findIndex((row) => isHeading(row) && row.key === groupKey);
  }
}

/** @param {Row} row */
function getKey(row) {
  return isHeading(row) ? row.key : (row.groupKey ?? "");
}
