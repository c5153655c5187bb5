/** The list of entries. An update replaces only those that have changed, and keeps the focus. */

import { getEntryVersion } from "./entries.js";
import { EntryCard } from "./entry-card.js";

/** @import { EntryView, MoveView } from "../../background/ui/history.js" */

/** @typedef {{entry: EntryView, matches?: MoveView[]}} ListItem `matches` are a search's. */

export class EntryList {
  #element;
  /** @type {Map<string, {card: EntryCard, version: string}>} By the entry's name. */
  #cards = new Map();
  /** @type {Set<string>} */
  #newNames = new Set();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /** @param {ListItem[]} items */
  render(items) {
    const elements = items.map((item) => this.#updateCard(item).element);
    const retainedElements = new Set(/** @type {Element[]} */ (elements));
    for (const child of [...this.#element.children]) {
      if (!retainedElements.has(child)) {
        child.remove();
      }
    }
    for (const [index, element] of elements.entries()) {
      const existingElement = this.#element.children.item(index);
      if (existingElement !== element) {
        this.#element.insertBefore(element, existingElement);
      }
    }
  }

  /** @param {string[]} names Of entries, which need not be listed yet. */
  markAsNew(names) {
    for (const name of names) {
      this.#newNames.add(name);
      this.#cards.get(name)?.card.markAsNew();
    }
  }

  /** @param {ListItem} item */
  #updateCard({ entry, matches }) {
    const version = `${getEntryVersion(entry)} ${matches?.map(({ position }) => position)}`;
    const existing = this.#cards.get(entry.name);
    const card = existing?.card ?? new EntryCard();
    if (existing?.version !== version) {
      this.#cards.set(entry.name, { card, version });
      card.update(entry, matches);
    }
    if (this.#newNames.has(entry.name)) {
      card.markAsNew();
    }
    return card;
  }
}
