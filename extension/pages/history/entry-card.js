/** Renders one entry: what was filed, when and by which rule, and its messages by target. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { getHostCommand } from "../../shared/installer.js";
import { createElement } from "../components/dom.js";
import { showResult } from "./result-banner.js";
import { callBackground } from "../components/rpc.js";
import { formatTargets } from "../components/target-counts.js";
import { getLoadedMoves, loadMoves } from "./entries.js";
import { createMessageRow, createUndoButton } from "./message-row.js";

/** @import { EntryView, MoveView } from "../../background/ui/history.js" */

/** The number of messages of each target that an entry shows at first, and for each further click. */
const INITIAL_ROW_COUNT = 10;
const ADDITIONAL_ROW_COUNT = 200;

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export class EntryCard {
  element = createElement("li", { className: "entry", tabIndex: -1 });
  #isExpanded = false;
  /** @type {Map<string, number>} By the target's id. */
  #rowLimits = new Map();
  #updateCount = 0;

  markAsNew() {
    this.element.classList.add("new");
  }

  /**
   * @param {EntryView} entry
   * @param {MoveView[]} [matches] If given, exactly these moves are listed.
   */
  async update(entry, matches) {
    const updateNumber = ++this.#updateCount;
    const isExpandable = !matches && entry.count > entry.moves.length;
    let moves = matches;
    if (!matches && (this.#isExpanded || !isExpandable)) {
      moves = getLoadedMoves(entry) ?? (await loadMoves(entry).catch(reportFailure));
    }
    if (updateNumber !== this.#updateCount) {
      return;
    }
    const rerender = () => this.update(entry, matches);
    const isPartial = matches !== undefined && matches.length < entry.count;
    const children = [this.#createHeading(entry, { isExpandable, isPartial, rerender })];
    if (moves) {
      for (const targetMoves of groupByTarget(moves)) {
        children.push(this.#createTargetSection(entry, targetMoves, { isPartial, rerender }));
      }
      if (!matches && moves.length < entry.count) {
        const text = getPluralText("historyUnrecorded", entry.count - moves.length);
        children.push(createElement("p", { className: "muted note" }, text));
      }
    } else if (entry.targetCount > 1) {
      children.push(createElement("p", { className: "muted note targets" }, formatTargets(entry)));
    }
    this.#replaceChildren(children);
  }

  /**
   * Gives the focus to the control that replaces the focused one, or else to the card.
   * @param {HTMLElement[]} children
   */
  #replaceChildren(children) {
    const { element } = this;
    const focusedElement = element.querySelector(":focus");
    const key = focusedElement?.closest("[data-key]")?.getAttribute("data-key") ?? "";
    element.replaceChildren(...children);
    if (focusedElement) {
      const replacement = element.querySelector(`[data-key="${CSS.escape(key)}"] button`);
      /** @type {HTMLElement} */ (replacement ?? element).focus({ preventScroll: true });
    }
  }

  /**
   * @param {EntryView} entry
   * @param {{isExpandable: boolean, isPartial: boolean, rerender: () => unknown}} options
   * @returns {HTMLElement}
   */
  #createHeading(entry, { isExpandable, isPartial, rerender }) {
    const description = createElement("h2", {}, describeEntry(entry));
    if (isExpandable) {
      const properties = { className: "toggle", ariaExpanded: String(this.#isExpanded) };
      const toggle = createElement("button", properties, describeEntry(entry));
      toggle.addEventListener("click", () => {
        this.#isExpanded = !this.#isExpanded;
        rerender();
      });
      description.replaceChildren(toggle);
    }
    const heading = createElement("div", { className: "heading" }, description);
    heading.dataset.key = "heading";
    if (entry.ruleId) {
      const badge = createElement("span", { className: "badge" }, getText("historyNew"));
      heading.append(badge, createRuleLink(entry.ruleId, entry.ruleLabel));
    }
    const time = createElement("time", { className: "muted" }, timeFormat.format(entry.time));
    // A single message has its own button, and a search must not undo what it does not list.
    const controls = entry.count > 1 && !isPartial ? createEntryControls(entry) : [];
    heading.append(createElement("div", { className: "controls" }, time, ...controls));
    return heading;
  }

  /**
   * @param {EntryView} entry
   * @param {MoveView[]} moves All with one target.
   * @param {{isPartial: boolean, rerender: () => unknown}} options
   */
  #createTargetSection(entry, moves, { isPartial, rerender }) {
    const [{ to, toLabel }] = moves;
    const section = createElement("section", { className: "target" });
    if (entry.targetCount > 1) {
      const heading = createElement(
        "div",
        { className: "heading" },
        createElement("h3", {}, createElement("bdi", {}, toLabel)),
        createElement("span", { className: "muted" }, getPluralText("selected", moves.length)),
      );
      const positions = moves.filter(({ undone }) => !undone).map(({ position }) => position);
      if (positions.length > 1 && !isPartial) {
        const label = getPluralText("historyUndoCount", positions.length);
        heading.append(createUndoButton(entry, positions, label));
      }
      section.append(heading);
    }

    const rowLimit = this.#rowLimits.get(to) ?? INITIAL_ROW_COUNT;
    const rows = moves.slice(0, rowLimit).map((move) => createMessageRow(entry, move));
    section.append(createElement("ul", {}, ...rows));
    if (moves.length > rowLimit) {
      const count = Math.min(moves.length - rowLimit, ADDITIONAL_ROW_COUNT);
      const label = getPluralText("historyShowMore", count);
      const button = createElement("button", { className: "link show-more" }, label);
      // The focus passes to the first of the added rows.
      button.dataset.key = String(moves[rowLimit].position);
      button.addEventListener("click", () => {
        this.#rowLimits.set(to, rowLimit + count);
        rerender();
      });
      section.append(button);
    }
    return section;
  }
}

/** @param {unknown} error */
function reportFailure(error) {
  console.warn(error);
  showResult({ text: getText("status_dead", getHostCommand()), isProblem: true });
  return undefined;
}

/**
 * Returns the moves of each target, the largest group first.
 * @param {MoveView[]} moves
 */
function groupByTarget(moves) {
  return [...Map.groupBy(moves, ({ to }) => to).values()].sort((a, b) => b.length - a.length);
}

/** @param {EntryView} entry */
function describeEntry({ count, sourceCount, targetCount, moves: [firstMove] }) {
  if (!firstMove || targetCount > 1) {
    return getPluralText("movedToFolders", count, targetCount);
  }
  const { fromLabel, toLabel, copy } = firstMove;
  if (sourceCount > 1) {
    return getPluralText(copy ? "copied" : "moved", count, toLabel);
  }
  return getPluralText(copy ? "historyCopied" : "historyMoved", count, fromLabel, toLabel);
}

/**
 * @param {string} ruleId
 * @param {string | undefined} label Undefined if the rule has been deleted.
 */
function createRuleLink(ruleId, label) {
  if (label === undefined) {
    return createElement("span", { className: "rule muted" }, getText("historyNoRule"));
  }
  const text = getText("historyRule", label);
  const button = createElement("button", { className: "rule link", title: text }, text);
  button.addEventListener("click", () => callBackground("openRules", { ruleId }));
  return button;
}

/** @param {EntryView} entry One of several messages. */
function createEntryControls(entry) {
  if (entry.undone) {
    return [createElement("span", { className: "muted undone" }, getText("historyUndone"))];
  }
  const button = createUndoButton(entry, undefined, getText("historyUndoAll"));
  if (entry.undoneCount === 0) {
    return [button];
  }
  const text = getPluralText("historyPartlyUndone", entry.undoneCount);
  return [createElement("span", { className: "muted state" }, text), button];
}
