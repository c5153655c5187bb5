/** The top of the pane beside the list: what the filing keys act on, and a button for each key. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { createElement, getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { getChoiceKey, getChoices, getProposedName, sampleHeaders } from "./choices.js";
import { LatestLoader } from "./latest-loader.js";
import { getDeletableItems } from "./plan.js";
import { formatProbability } from "./targets.js";

/** @import { Choice, FolderChoice } from "./choices.js" */
/** @import { OperandCommand } from "./keymap.js" */
/** @import { Operand, TriageOutline } from "./outline.js" */

/** The host ranks folders for this many of the operand's messages. */
const SAMPLE_SIZE = 20;
/** @type {OperandCommand[]} */
const CHOICE_COMMANDS = ["chooseFirst", "chooseSecond", "chooseThird"];

/**
 * @typedef {object} PaneListeners
 * @property {(command: OperandCommand) => void} onCommand
 * @property {() => void} onChoicesReplaced A key has changed its meaning for the same operand.
 */

export class ActionPane {
  /** @type {Choice[]} Those on screen. */
  choices = [];
  /** @type {string | undefined} */
  proposedName;
  #outline;
  #listeners;
  #loader = new LatestLoader();
  /** @type {Operand | undefined} */
  #operand;
  #isMisfiled = false;
  #operandKey = "";
  #needsReloading = false;
  /** @type {FolderChoice[]} */
  #alternatives = [];

  /**
   * @param {TriageOutline} outline
   * @param {PaneListeners} listeners
   */
  constructor(outline, listeners) {
    this.#outline = outline;
    this.#listeners = listeners;
  }

  /** Whether `choices` is complete. */
  get isLoaded() {
    return !this.#loader.isRunning;
  }

  /** Makes the next `render` request the alternatives again, because the model has changed. */
  invalidateAlternatives() {
    this.#needsReloading = true;
  }

  /**
   * @param {Operand | undefined} operand
   * @param {boolean} isMisfiled Whether the list has only mail that probably belongs elsewhere.
   */
  render(operand, isMisfiled) {
    const items = operand?.items ?? [];
    const operandKey = [items.length, items.at(0)?.header.id, items.at(-1)?.header.id].join();
    if (operandKey !== this.#operandKey) {
      this.#alternatives = [];
    }
    if (operandKey !== this.#operandKey || this.#needsReloading) {
      this.#loader.setTask(operand && ((isCurrent) => this.#loadAlternatives(operand, isCurrent)));
    }
    this.#operand = operand;
    this.#operandKey = operandKey;
    this.#isMisfiled = isMisfiled;
    this.#needsReloading = false;
    this.#renderButtons();
  }

  /**
   * @param {Operand} operand
   * @param {() => boolean} isCurrent
   */
  async #loadAlternatives({ items }, isCurrent) {
    const alternatives = await callBackground("rankFolders", sampleHeaders(items, SAMPLE_SIZE));
    if (isCurrent()) {
      const previousKeys = this.choices.map(getChoiceKey);
      this.#alternatives = alternatives;
      this.#renderButtons();
      const keys = this.choices.map(getChoiceKey);
      if (previousKeys.some((key, index) => key !== keys[index])) {
        this.#listeners.onChoicesReplaced();
      }
    }
  }

  #renderButtons() {
    const operand = this.#operand;
    this.proposedName = operand && getProposedName(operand, this.#outline);
    this.choices = operand ? getChoices(operand, this.proposedName, this.#alternatives) : [];
    if (!operand) {
      return;
    }
    const { items } = operand;
    getElement("operand").textContent = describeOperand(operand);
    getElement("choices").replaceChildren(
      ...this.choices.map((choice, index) => this.#renderChoice(choice, index)),
    );

    /** @param {string} id */
    const isCommonTarget = (id) => items.every(({ target }) => target?.id === id);
    const deleteButton = this.#renderButton("trash", getText("key_Delete"), "outcome_trash");
    deleteButton.classList.toggle("suggested", isCommonTarget("trash"));
    const archiveButton = this.#renderButton("archive", "A", "outcome_archive");
    archiveButton.classList.toggle("suggested", isCommonTarget("archive"));
    const tagButton = this.#renderButton("acceptTags", "T", "tags");
    tagButton.title = getText("commandAcceptTags");
    getElement("commands").replaceChildren(
      this.#renderButton("pickFolder", "4", "other"),
      this.#renderButton("createFolder", "N", "triageNewFolder"),
      archiveButton,
      deleteButton,
      ...(this.#isMisfiled ? [this.#renderButton("confirmFolder", "K", "triageKeep")] : []),
      tagButton,
    );
    getElement("starred-note").hidden =
      operand.kind === "message" || getDeletableItems(items).length === items.length;
  }

  /**
   * @param {Choice} choice
   * @param {number} index
   */
  #renderChoice(choice, index) {
    const isNew = "newName" in choice;
    const label = isNew ? getText("triageCreate", choice.newName) : choice.folder.label;
    const button = this.#createButton(CHOICE_COMMANDS[index], `${index + 1}`);
    button.append(
      createElement("span", { className: isNew ? "icon plus" : "icon folder" }),
      createElement("bdi", {}, label),
      createElement("small", {}, isNew ? "" : formatProbability(choice.percent)),
    );
    button.title = isNew ? label : choice.folder.path;
    const isGroupTarget = !isNew && choice.folder.id === this.#operand?.items[0].target?.id;
    button.classList.toggle("suggested", index === 0 && (isNew || isGroupTarget));
    return button;
  }

  /**
   * @param {OperandCommand} command
   * @param {string} keyName
   * @param {string} textName
   */
  #renderButton(command, keyName, textName) {
    const button = this.#createButton(command, keyName);
    button.append(createElement("span", {}, getText(textName)));
    return button;
  }

  /**
   * @param {OperandCommand} command
   * @param {string} keyName
   */
  #createButton(command, keyName) {
    const button = createElement("button", { tabIndex: -1 }, createElement("kbd", {}, keyName));
    button.dataset.command = command;
    // Keep the focus in the list.
    button.addEventListener("mousedown", (event) => event.preventDefault());
    button.addEventListener("click", ({ detail: clickCount }) => {
      // The second click of a double click would act on the next row.
      if (clickCount <= 1) {
        this.#listeners.onCommand(command);
      }
    });
    return button;
  }
}

/** @param {Operand} operand */
function describeOperand({ kind, items }) {
  if (kind === "marked") {
    return getPluralText("triageMoveMarked", items.length);
  }
  const isConversation = kind === "message" && items.length > 1;
  return getPluralText(isConversation ? "triageMoveThread" : "triageMove", items.length);
}
