/** Renders triage's rows. Their controls are not in the tab order, because the list has keys. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { getAuthorName } from "../components/author-name.js";
import { createElement } from "../components/dom.js";
import { getRowItems, isHeading } from "./outline.js";
import { isTrash } from "./plan.js";
import { describeGroup, formatProbability, renderTargetIcon } from "./targets.js";

/** @import { Heading, Row } from "./outline.js" */
/** @import { Item } from "./plan.js" */

/**
 * @typedef {object} RowContext
 * @property {(row: Row) => void} toggleChecks
 * @property {(row: Row) => void} openRow Opens a message, or collapses or expands a group.
 * @property {(item: Item, rowIndex: number) => boolean} continuesConversation Whether the row above
 *   is in the same conversation.
 * @property {Map<string, messenger.messages.tags.MessageTag>} tagsByKey
 */

/** The string that explains why a prediction is not based on the message's body. */
const NOTE_BY_BASIS = {
  unreadable: "triageBasis_unread",
  large: "triageBasis_large",
};

const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/**
 * @param {Row} row
 * @param {number} rowIndex
 * @param {RowContext} context
 */
export function renderRow(row, rowIndex, context) {
  const items = getRowItems(row);
  const checkedCount = items.filter((item) => item.isChecked).length;
  const checkbox = createElement("input", {
    type: "checkbox",
    tabIndex: -1,
    ariaLabel: getText(isTrash(row.target) ? "outcome_trash" : "triageTick"),
    checked: checkedCount === items.length,
    indeterminate: checkedCount > 0 && checkedCount < items.length,
  });
  checkbox.addEventListener("click", (event) => {
    // With a modifier, the row's mousedown has already changed the marks.
    if (event.shiftKey || event.ctrlKey || event.metaKey) {
      event.preventDefault();
    } else {
      context.toggleChecks(row);
    }
  });
  const element = isHeading(row)
    ? renderHeadingRow(row, checkbox, checkedCount, context)
    : renderMessageRow(row, rowIndex, checkbox, context);
  element.classList.toggle(
    "marked",
    items.every((item) => item.isMarked),
  );
  element.addEventListener("dblclick", ({ target }) => {
    if (target instanceof Element && !target.closest("input, .twisty")) {
      context.openRow(row);
    }
  });
  return element;
}

/**
 * @param {Heading} heading
 * @param {HTMLElement} checkbox
 * @param {number} checkedCount
 * @param {RowContext} context
 */
function renderHeadingRow(heading, checkbox, checkedCount, { openRow }) {
  const { target, items, isCollapsed } = heading;
  const { title, detail } = describeGroup(heading);
  const isPartlyChecked = checkedCount > 0 && checkedCount < items.length;
  return createElement(
    "div",
    { className: "group", ariaLevel: "1", ariaExpanded: String(!isCollapsed) },
    createCell(
      "checkbox",
      createElement("span", { className: "twisty", onclick: () => openRow(heading) }),
      checkbox,
    ),
    createCell(
      "title",
      target !== undefined && renderTargetIcon(target),
      createElement("bdi", { title: target?.path ?? title }, title),
      createElement("bdi", { className: "detail muted" }, detail),
    ),
    createCell(
      "count muted",
      isPartlyChecked
        ? getPluralText("triageTicked", items.length, checkedCount)
        : getPluralText("selected", items.length),
    ),
    createCell("probability muted", formatProbability(getLowestPercent(items))),
  );
}

/** @param {Item[]} items */
function getLowestPercent(items) {
  const percents = items.flatMap(({ percent }) => percent ?? []);
  return percents.length > 0
    ? percents.reduce((lowest, next) => Math.min(lowest, next))
    : undefined;
}

/**
 * @param {Item} item
 * @param {number} rowIndex
 * @param {HTMLElement} checkbox
 * @param {RowContext} context
 */
function renderMessageRow(item, rowIndex, checkbox, { continuesConversation, tagsByKey }) {
  const { header, body, percent } = item;
  const basis = body?.basis ?? "body";
  const subject = header.subject || getText("noSubject");
  const tags = header.tags.flatMap((key) => tagsByKey.get(key) ?? []);
  return createElement(
    "div",
    { className: header.read ? "message" : "message unread", ariaLevel: "2" },
    createCell("checkbox", checkbox),
    createCell(
      "flags",
      !header.read && renderFlagIcon("unread"),
      header.flagged && renderFlagIcon("starred"),
    ),
    createCell(
      "sender",
      createElement("bdi", { title: header.author }, getAuthorName(header.author)),
    ),
    createCell(
      "summary",
      continuesConversation(item, rowIndex) && renderFlagIcon("reply"),
      createElement("bdi", { className: "subject", title: subject }, subject),
      body?.hasAttachments === true && renderFlagIcon("attached"),
      ...tags.map(renderTag),
      basis !== "body" && renderBasisNote(basis),
    ),
    createCell("date muted", dateFormat.format(new Date(header.date))),
    createCell(item.isChecked ? "probability" : "probability muted", formatProbability(percent)),
  );
}

/**
 * @param {string} className
 * @param {...(Node | string | false)} children `false` is omitted.
 */
function createCell(className, ...children) {
  const presentChildren = children.filter((child) => child !== false);
  return createElement("div", { className, role: "gridcell" }, ...presentChildren);
}

/** @param {"unread" | "starred" | "attached" | "reply"} flag */
function renderFlagIcon(flag) {
  const title = getText(`triageMark_${flag}`);
  return createElement("span", { className: `icon ${flag}`, role: "img", ariaLabel: title, title });
}

/** @param {messenger.messages.tags.MessageTag} tag */
function renderTag({ tag: name, color }) {
  const element = createElement("bdi", { className: "tag" }, name);
  element.style.setProperty("--tag-color", color || "currentColor");
  return element;
}

/** @param {keyof typeof NOTE_BY_BASIS} basis */
function renderBasisNote(basis) {
  const note = getText(NOTE_BY_BASIS[basis]);
  return createElement("span", { className: "note", title: note }, note);
}
