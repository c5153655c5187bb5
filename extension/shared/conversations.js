/**
 * The definition of a conversation, for both triage and "Move whole conversation". Thunderbird does
 * not expose its own threads to add-ons.
 */

/** A reply without references is compared with this many earlier messages of the same subject. */
const MAX_PARENT_CANDIDATES = 20;
const SUBJECT_PREFIXES = /^(\s*\p{L}{1,5}(\[\d+\])?\s*[:：])+\s*/u;

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} ThreadingFields The header fields that a `MessageHeader` lacks.
 * @property {string[]} references The Message-IDs in References and In-Reply-To.
 * @property {boolean} isReply Whether the subject has a reply prefix, such as "Re:".
 */

/**
 * Partitions `items` into conversations. Two messages are in the same conversation if
 *
 * - one references the other, or both reference the same Message-ID; or
 * - one is a reply without references, and the other is the latest earlier message that has the
 *   same subject and was written by one of the reply's participants.
 *
 * A shared subject or a shared Message-ID alone is not enough.
 *
 * @template {{header: MessageHeader}} Item
 * @param {Item[]} items
 * @param {(item: Item) => ThreadingFields} getThreadingFields
 * @returns {Item[][]} The conversations, each sorted by date.
 */
export function groupIntoConversations(items, getThreadingFields) {
  const sortedItems = items.toSorted((a, b) => +a.header.date - +b.header.date);
  const referencedIds = new Set(items.flatMap((item) => getThreadingFields(item).references));
  /** @type {DisjointSets<Item | string>} Its elements are the items and their Message-IDs. */
  const sets = new DisjointSets();
  /** @type {Map<string, Item[]>} */
  const earlierItemsBySubject = new Map();

  for (const item of sortedItems) {
    const { header } = item;
    const { references, isReply } = getThreadingFields(item);
    for (const messageId of references) {
      sets.merge(item, messageId);
    }
    // Some senders use one Message-ID for all their mail, so it only counts if it is referenced.
    if (referencedIds.has(header.headerMessageId)) {
      sets.merge(item, header.headerMessageId);
    }

    const subject = getBaseSubject(header);
    const earlierItems = earlierItemsBySubject.get(subject) ?? [];
    if (subject && isReply && !references.length) {
      const participants = getParticipants(header);
      const parent = earlierItems.findLast((earlier) =>
        participants.includes(extractAddress(earlier.header.author)),
      );
      if (parent) {
        sets.merge(item, parent);
      }
    }
    earlierItemsBySubject.set(subject, [...earlierItems, item].slice(-MAX_PARENT_CANDIDATES));
  }
  return [...Map.groupBy(sortedItems, (item) => sets.findRoot(item)).values()];
}

/**
 * Returns the subject without prefixes such as "Re:" and "Fwd:".
 * @param {MessageHeader} header
 */
export function getBaseSubject({ subject }) {
  return subject.replace(SUBJECT_PREFIXES, "");
}

/**
 * Returns the lower-case addresses in From, To and Cc.
 * @param {MessageHeader} header
 */
export function getParticipants({ author, recipients, ccList }) {
  return [author, ...recipients, ...ccList].map(extractAddress);
}

/** @param {string} mailbox An address, with or without a display name. */
function extractAddress(mailbox) {
  return (/<([^<>]*)>$/.exec(mailbox)?.[1] ?? mailbox).toLowerCase();
}

/**
 * Union-find with path splitting.
 * @template Element
 */
class DisjointSets {
  /** @type {Map<Element, Element>} A root has no entry. */
  #parents = new Map();

  /** @param {Element} element */
  findRoot(element) {
    let current = element;
    let parent = this.#parents.get(current);
    while (parent !== undefined) {
      const grandparent = this.#parents.get(parent);
      this.#parents.set(current, grandparent ?? parent);
      current = parent;
      parent = grandparent;
    }
    return current;
  }

  /**
   * @param {Element} first
   * @param {Element} second
   */
  merge(first, second) {
    const firstRoot = this.findRoot(first);
    const secondRoot = this.findRoot(second);
    if (firstRoot !== secondRoot) {
      this.#parents.set(firstRoot, secondRoot);
    }
  }
}
