/** A list item with a Remove button. */

import { getText } from "../../shared/i18n.js";
import { createElement } from "../components/dom.js";

/**
 * @param {object} item
 * @param {string} item.text
 * @param {string} item.buttonLabel The button's accessible name, which says what it removes.
 * @param {string} [item.buttonText] Replaces "Remove".
 * @param {() => unknown} item.onRemove
 */
export function renderRemovableItem({ text, buttonLabel, buttonText, onRemove }) {
  const buttonProperties = { className: "link", ariaLabel: buttonLabel, onclick: onRemove };
  return createElement(
    "li",
    { className: "line" },
    createElement("bdi", {}, text),
    createElement("button", buttonProperties, buttonText ?? getText("remove")),
  );
}
