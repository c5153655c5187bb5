/** Renders a `TriageState`: the list, the pane beside it, the status controls and notices. */

import { sumNumbers } from "../../shared/arrays.js";
import { getText } from "../../shared/i18n.js";
import { createElement, getElement, showNotice } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { ActionPane } from "./action-pane.js";
import { getChoiceKey } from "./choices.js";
import { DetailsPane } from "./details.js";
import { isHeading, TriageOutline } from "./outline.js";
import { RuleOffer } from "./rule-offer.js";
import { renderStatusControls } from "./status-controls.js";

/** @import { OperandCommand } from "./keymap.js" */
/** @import { Operand, Row } from "./outline.js" */
/** @import { RowsChange, TriageNotice, TriageState } from "./state.js" */
/** @import { VirtualList } from "./virtual-list.js" */

/** Each new count causes a layout of the whole page, which slows the counted work down. */
const STATUS_THROTTLE_MS = 250;
/** A key or a click this soon after its meaning has changed was meant for the previous state. */
const REACTION_TIME_MS = 400;

export class TriageView {
  outline = new TriageOutline();
  actionPane;
  /** @type {Operand | undefined} */
  operand;
  #state;
  #list;
  #detailsPane = new DetailsPane();
  #ruleOffer = new RuleOffer((notice) => this.renderNotice(notice));
  #statusTimer = 0;
  #lastOperandChangeTime = -Infinity;
  #lastChecksChangeTime = -Infinity;
  /** The target id of each checked message, by message id, as it was last rendered. */
  #checkedTargets = new Map();

  /**
   * @param {TriageState} state
   * @param {VirtualList<Row>} list
   * @param {(command: OperandCommand) => void} runCommand Is called for the pane's buttons.
   */
  constructor(state, list, runCommand) {
    this.#state = state;
    this.#list = list;
    this.actionPane = new ActionPane(this.outline, {
      onCommand: runCommand,
      onChoicesReplaced: () => (this.#lastOperandChangeTime = performance.now()),
    });
    state.onRowsChanged.addListener((change) => this.#handleRowsChange(change));
    state.onStatusChanged.addListener(() => this.#scheduleStatusRender());
    state.onNotice.addListener((notice) => this.renderNotice(notice));
    state.onFailure.addListener((text = getText("triageFault")) => {
      this.renderNotice({ text, isProblem: true });
    });
    list.onCursorChanged.addListener(() => this.#renderPane());
  }

  /** Whether the user has had time to see what the filing keys now act on. */
  get isOperandStable() {
    return performance.now() - this.#lastOperandChangeTime >= REACTION_TIME_MS;
  }

  /** Whether the user has had time to see the checkboxes that a regrouping has set. */
  get areChecksStable() {
    return performance.now() - this.#lastChecksChangeTime >= REACTION_TIME_MS;
  }

  /**
   * Filters, sorts and collapses the rows again.
   * @param {"pin" | "unpin"} [orderChange] See `TriageOutline.updateRows`.
   */
  renderRows(orderChange) {
    const { groups } = this.#state.plan;
    const cursorIndex = this.outline.updateRows(groups, this.#list.cursorIndex, orderChange);
    this.#setRows(cursorIndex);
  }

  /** Renders a change that does not affect the order of the rows. */
  rerenderRows() {
    this.#setRows(this.#list.cursorIndex);
  }

  /** @param {TriageNotice} notice */
  renderNotice(notice) {
    showNotice(notice, getElement("notice-text"));
    const offerButtons = (notice.offers ?? []).map(({ id, label }) => {
      const button = createElement("button", { className: "link" }, label);
      button.addEventListener("click", () => {
        getElement("list").focus();
        callBackground("acceptOffer", id);
      });
      return button;
    });
    getElement("offers").replaceChildren(...offerButtons);
  }

  /** @param {number} cursorIndex */
  #setRows(cursorIndex) {
    const checkedItems = this.outline.items.filter(({ isChecked }) => isChecked);
    this.#checkedTargets = new Map(checkedItems.map((item) => [item.header.id, item.target?.id]));
    this.#list.setRows(this.outline.rows, cursorIndex);
    this.#renderStatus();
  }

  /** @param {RowsChange} change */
  #handleRowsChange({ cause, restoredItem }) {
    const previousItems = new Set(this.operand?.items);
    const previousChoiceKeys = this.actionPane.choices.map(getChoiceKey);
    const previousTargets = this.#checkedTargets;
    const previousKind = this.operand?.kind;
    const hadRows = this.outline.rows.length > 0;
    if (cause !== "removed" && cause !== "filed") {
      this.actionPane.invalidateAlternatives();
    }

    if (cause === "reset") {
      this.outline.resetRows(this.#state.plan.groups);
      this.#setRows(0);
      this.#list.moveCursor(0);
    } else {
      this.renderRows(cause === "reordered" ? "unpin" : "pin");
    }
    const restoredIndex = restoredItem ? this.outline.findRowIndex(restoredItem) : -1;
    if (restoredIndex !== -1) {
      this.#list.moveCursor(restoredIndex);
    }

    // One key too many in a run of single messages must not file a whole group.
    if (previousKind === "message" && this.operand?.kind === "group") {
      this.#lastOperandChangeTime = performance.now();
    }
    // After the user's own filing, the next row is expected. Any other change is a surprise.
    if (hadRows && cause !== "filed") {
      const choiceKeys = this.actionPane.choices.map(getChoiceKey);
      const hasNewChoice = choiceKeys.some((key, index) => {
        return key !== (previousChoiceKeys.at(index) ?? key);
      });
      if (hasNewChoice || this.operand?.items.some((item) => !previousItems.has(item))) {
        this.#lastOperandChangeTime = performance.now();
      }
      const hasNewCheck = this.#checkedTargets.entries().some(([messageId, targetId]) => {
        return previousTargets.get(messageId) !== targetId;
      });
      if (hasNewCheck) {
        this.#lastChecksChangeTime = performance.now();
      }
    }
  }

  #renderPane() {
    const row = this.#list.cursorRow;
    this.operand = this.outline.getOperand(this.#list.cursorIndex);
    this.actionPane.render(this.operand, this.#state.scope.kind === "misfiled");
    this.#ruleOffer.render(row && isHeading(row) ? row : undefined);
    const isLoneMessage = row !== undefined && isHeading(row) && row.items.length === 1;
    this.#detailsPane.render(
      isLoneMessage ? row.items[0] : row,
      this.#state.scope.kind === "misfiled",
    );
  }

  /** A change of phase is rendered at once, and a change of counts after a delay. */
  #scheduleStatusRender() {
    const { phase, isGroupingPending } = this.#state.getStatus();
    const isPhaseRendered =
      phase === document.body.dataset.state &&
      String(isGroupingPending) === getElement("list").ariaBusy;
    if (isPhaseRendered) {
      this.#statusTimer ||= setTimeout(() => this.#renderStatus(), STATUS_THROTTLE_MS);
    } else {
      this.#renderStatus();
    }
  }

  #renderStatus() {
    clearTimeout(this.#statusTimer);
    this.#statusTimer = 0;
    const itemCount = sumNumbers(this.#state.plan.groups.map(({ items }) => items.length));
    renderStatusControls(this.#state.getStatus(), this.outline.items, itemCount);
  }
}
