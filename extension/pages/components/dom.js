/** Creates and finds elements. Strings are only ever inserted as text nodes. */

import { getText } from "../../shared/i18n.js";

/**
 * @template {keyof HTMLElementTagNameMap} TagName
 * @param {TagName} tagName
 * @param {Partial<HTMLElementTagNameMap[TagName]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[TagName]}
 */
export function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} [ElementType=HTMLElement]
 * @param {string} id
 * @param {new () => ElementType} [elementClass]
 * @returns {ElementType}
 */
export function getElement(id, elementClass) {
  const element = document.getElementById(id);
  const expectedClass = elementClass ?? HTMLElement;
  if (!(element instanceof expectedClass)) {
    throw new TypeError(`The page has no ${expectedClass.name} with id "${id}"`);
  }
  return /** @type {ElementType} */ (element);
}

/** @param {Record<string, () => unknown>} listenerById Click listeners, by element id. */
export function addClickListeners(listenerById) {
  for (const [id, listener] of Object.entries(listenerById)) {
    getElement(id).addEventListener("click", () => listener());
  }
}

/** Sets the text of each `[data-text]` element, and the ARIA label of each `[data-label]` one. */
export function localizePage() {
  document.documentElement.lang = getText("language");
  document.dir = getText("@@bidi_dir");
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = getText(element.getAttribute("data-text") ?? "");
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.ariaLabel = getText(element.getAttribute("data-label") ?? "");
  }
}

/**
 * Thunderbird does not focus a new tab, and only a window's opener may focus it (CanFocusCheck in
 * BrowsingContext.cpp). `window.open("", "_self")` makes the page its own opener.
 * @param {HTMLElement} element Receives the focus within the page.
 */
export function focusPage(element) {
  if (!document.hidden) {
    window.open("", "_self")?.focus();
  }
  element.focus();
}

/**
 * Shows a notice in the page's `#notice` banner.
 * @param {{text: string, isProblem?: boolean}} notice
 * @param {HTMLElement} [textElement] Receives the text. By default, the banner itself.
 */
export function showNotice({ text, isProblem = false }, textElement = getElement("notice")) {
  const banner = getElement("notice");
  banner.hidden = false;
  banner.classList.toggle("problem", isProblem);
  textElement.textContent = text;
}
