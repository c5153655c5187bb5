/**
 * The messages in triage, in the host's groups, with their marks and checkboxes. It does not use the
 * DOM. A mark makes a message the operand of the filing keys. A checkbox accepts its suggestion.
 */

import { groupIntoConversations } from "../../shared/conversations.js";
import { CONFIDENCE_THRESHOLD } from "../../shared/host-constants.js";

/** @import { FolderLabel } from "../../background/suggestions/folder-labels.js" */
/** @import { BodySummary, LabeledGroup } from "../../background/ui/triage.js" */

/** For each value of the setting `triageSureness`, the lowest percentage that checks a row. */
export const MIN_PERCENT_BY_LEVEL = {
  certain: 99,
  sure: Math.round(100 * CONFIDENCE_THRESHOLD),
  likely: 90,
  possible: 75,
  never: 101,
};
/** Marking a range, or all rows, accepts no suggestion below this percentage. */
const MIN_RANGE_PERCENT = MIN_PERCENT_BY_LEVEL.possible;
const NO_THREADING_FIELDS = { references: [], isReply: false };

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} Item One message.
 * @property {MessageHeader} header
 * @property {string} [groupKey] Undefined until the host has grouped the message.
 * @property {FolderLabel} [target] Its group's: a folder, or the outcome "trash" or "archive".
 * @property {number} [percent] The probability of `target`, as an integer.
 * @property {BodySummary} [body] Undefined if the message was grouped before its body was read.
 * @property {Item[]} [conversation] Sorted by date. Undefined if the item is its only member.
 * @property {boolean} isMarked
 * @property {boolean} isChecked
 * @property {{isChecked: boolean, targetId?: string}} [decision] The user's value for `isChecked`,
 *   and the target to which it applies. It overrides the `AutoCheckRule`.
 *
 * @typedef {Omit<LabeledGroup, "ids" | "percents"> & {items: Item[]}} Group
 * @typedef {{minPercent: number, includesUnread: boolean}} AutoCheckRule
 * @typedef {Map<Item, Pick<Item, "isMarked" | "decision">>} PreviousValues
 */

/** @param {{id: string} | undefined} target */
export function isOutcome(target) {
  return target?.id === "trash" || target?.id === "archive";
}

/** @param {{id: string} | undefined} target */
export function isTrash(target) {
  return target?.id === "trash";
}

/**
 * A starred message is deleted only by an action on that message alone.
 * @param {Item[]} items
 */
export function getDeletableItems(items) {
  return items.length === 1 ? items : items.filter(({ header }) => !header.flagged);
}

export class TriagePlan {
  /** @type {Map<number, Item>} By message id. */
  items = new Map();
  /** @type {Group[]} In the host's order. None is empty. */
  groups = [];
  /** @type {AutoCheckRule} */
  #rule = { minPercent: MIN_PERCENT_BY_LEVEL.sure, includesUnread: false };
  /** @type {PreviousValues[]} For each of the user's edits, the values before it. */
  #undoStack = [];

  /** @param {MessageHeader[]} headers They have no rows until `applyGroups` includes them. */
  addMessages(headers) {
    for (const header of headers) {
      if (!this.items.has(header.id)) {
        this.items.set(header.id, { header, isMarked: false, isChecked: false });
      }
    }
  }

  /**
   * @param {number[]} messageIds
   * @returns {number[]} Those of `messageIds` that the plan contained.
   */
  removeMessages(messageIds) {
    const removedIds = messageIds.filter((messageId) => this.items.delete(messageId));
    if (removedIds.length > 0) {
      for (const group of this.groups) {
        group.items = group.items.filter(({ header }) => this.items.has(header.id));
      }
      this.groups = this.groups.filter(({ items }) => items.length > 0);
    }
    return removedIds;
  }

  /**
   * Replaces all groups. Ids of messages that have been removed are ignored.
   * @param {LabeledGroup[]} groups
   * @param {Map<number, BodySummary>} bodies By message id: those that the host had for `groups`.
   */
  applyGroups(groups, bodies) {
    this.groups = [];
    for (const { ids, percents, ...fields } of groups) {
      const items = [];
      for (const [index, messageId] of ids.entries()) {
        const item = this.items.get(messageId);
        if (item) {
          item.groupKey = fields.key;
          item.target = fields.target;
          item.percent = percents[index];
          item.body = bodies.get(messageId);
          item.conversation = undefined;
          this.#updateCheckbox(item);
          items.push(item);
        }
      }
      if (items.length > 0) {
        linkConversations(items);
        this.groups.push({ ...fields, items });
      }
    }
  }

  /** @param {AutoCheckRule} rule */
  setRule(rule) {
    this.#rule = rule;
    for (const item of this.items.values()) {
      this.#updateCheckbox(item);
    }
  }

  /**
   * Records that a message was starred, read or tagged. That can uncheck it, but never checks it.
   * @param {MessageHeader} header
   */
  updateHeader(header) {
    const item = this.items.get(header.id);
    if (item) {
      if (header.flagged && !item.header.flagged && isTrash(item.target)) {
        item.decision = undefined;
      }
      item.header = header;
    }
    if (item?.isChecked) {
      this.#updateCheckbox(item);
    }
  }

  /**
   * Checks and marks `items` or, if all that can be checked already are, clears both.
   * @param {Item[]} items
   */
  toggleChecks(items) {
    const deletableItems = new Set(getDeletableItems(items));
    /** @param {Item} item */
    const isCheckable = (item) => !isTrash(item.target) || deletableItems.has(item);
    const isMarked = !items.filter(isCheckable).every((item) => item.isChecked);
    this.#editItems(items, isMarked, (item) => isMarked && isCheckable(item));
  }

  /**
   * Like `toggleChecks`, but it also clears items that are marked without being checked.
   * @param {Item[]} items
   */
  toggleMarks(items) {
    if (items.every((item) => item.isMarked)) {
      this.#editItems(items, false, () => false);
    } else {
      this.toggleChecks(items);
    }
  }

  /**
   * Marks all of `items`, but checks neither an improbable suggestion nor a deletion.
   * @param {Item[]} items
   */
  markRange(items) {
    this.#editItems(items, true, ({ isChecked, target, percent = 0 }) => {
      return isChecked || !target || (percent >= MIN_RANGE_PERCENT && !isTrash(target));
    });
  }

  /** Removes all marks, and returns the checkboxes of the marked items to the `AutoCheckRule`. */
  clearMarks() {
    const markedItems = [...this.items.values().filter((item) => item.isMarked)];
    this.#editItems(markedItems, false, undefined);
  }

  /**
   * Reverts the last change of marks and checkboxes.
   * @returns {boolean} Whether there was one.
   */
  undoEdit() {
    const previousValues = this.#undoStack.pop();
    for (const [item, fields] of previousValues ?? []) {
      Object.assign(item, fields);
      this.#updateCheckbox(item);
    }
    return previousValues !== undefined;
  }

  clearUndoStack() {
    this.#undoStack = [];
  }

  /** @param {Item} item */
  #updateCheckbox(item) {
    const { header, body, target, percent = 0, decision } = item;
    if (decision) {
      // A checkbox accepts the target that the user saw, and no other that regrouping assigns.
      item.isChecked = decision.isChecked && decision.targetId === target?.id;
    } else {
      item.isChecked =
        percent >= this.#rule.minPercent &&
        body?.basis === "body" &&
        !isTrash(target) &&
        !header.flagged &&
        (header.read || this.#rule.includesUnread);
    }
  }

  /**
   * @param {Item[]} items
   * @param {boolean} isMarked
   * @param {((item: Item) => boolean) | undefined} shouldCheck Undefined removes the decision.
   */
  #editItems(items, isMarked, shouldCheck) {
    if (items.length === 0) {
      return;
    }
    /** @type {PreviousValues} */
    const previousValues = new Map();
    for (const item of items) {
      previousValues.set(item, { isMarked: item.isMarked, decision: item.decision });
      item.isMarked = isMarked;
      item.decision = shouldCheck && { isChecked: shouldCheck(item), targetId: item.target?.id };
      this.#updateCheckbox(item);
    }
    this.#undoStack.push(previousValues);
  }
}

/** @param {Item[]} items The members of one group. */
function linkConversations(items) {
  if (!items.some(({ body }) => body?.isReply || body?.references.length)) {
    return;
  }
  const readItems = items.filter(({ body }) => body);
  /** @param {Item} item */
  const getThreadingFields = ({ body }) => body ?? NO_THREADING_FIELDS;
  for (const conversation of groupIntoConversations(readItems, getThreadingFields)) {
    for (const item of conversation) {
      item.conversation = conversation.length > 1 ? conversation : undefined;
    }
  }
}
