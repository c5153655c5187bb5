/** The orders in which triage lists its groups, and the messages within a group. */

import { getAuthorName } from "../components/author-name.js";

/** @import { Group, Item } from "./plan.js" */

/** "best" is the host's order. */
export const SORT_ORDERS = /** @type {const} */ ([
  "best",
  "size",
  "newest",
  "oldest",
  "sender",
  "subject",
]);

/** @typedef {typeof SORT_ORDERS[number]} SortOrder */

const { compare: compareTexts } = new Intl.Collator(undefined, { numeric: true });

/** @type {Partial<Record<SortOrder, (first: Item, second: Item) => number>>} */
const ITEM_COMPARATORS = {
  newest: (first, second) => +second.header.date - +first.header.date,
  oldest: (first, second) => +first.header.date - +second.header.date,
  sender: (first, second) =>
    compareTexts(getAuthorName(first.header.author), getAuthorName(second.header.author)),
  subject: (first, second) => compareTexts(first.header.subject, second.header.subject),
};

/**
 * Sorts the items of each group, and the groups by their first item or by their size. The group of
 * the messages that share nothing stays last.
 * @param {Group[]} groups
 * @param {SortOrder} order
 * @returns {Group[]}
 */
export function sortGroups(groups, order) {
  const compareItems = ITEM_COMPARATORS[order];
  const sortedGroups = groups.map((group) => ({
    ...group,
    items: compareItems ? group.items.toSorted(compareItems) : joinConversations(group.items),
  }));
  if (compareItems) {
    sortedGroups.sort((first, second) => compareItems(first.items[0], second.items[0]));
  } else if (order === "size") {
    sortedGroups.sort((first, second) => second.items.length - first.items.length);
  }
  return sortedGroups.sort((first, second) => +isRemainder(first) - +isRemainder(second));
}

/** @param {Pick<Group, "shared">} group */
export function isRemainder({ shared }) {
  return shared.kind === "none";
}

/**
 * Lists each conversation at the index of its first member, oldest message first.
 * @param {Item[]} items
 */
function joinConversations(items) {
  if (!items.some(({ conversation }) => conversation)) {
    return items;
  }
  const conversations = Map.groupBy(items, (item) => item.conversation ?? item);
  return [...conversations.values()].flatMap((members) =>
    members.sort((first, second) => +first.header.date - +second.header.date),
  );
}
