/** The form that creates or edits a rule. It can be submitted only while its record is shown. */

/** @import { RuleDefinition, RuleDescription } from "../../background/host/protocol.js" */
/** @import { Folder } from "../../background/mailbox/folder-roles.js" */
import { DEFAULT_RULE_DAYS, MAX_RULE_DAYS } from "../../shared/host-constants.js";
import { getText } from "../../shared/i18n.js";
import { createElement, getElement } from "../components/dom.js";
import { createFolderOptions } from "../components/folder-options.js";
import { callBackground } from "../components/rpc.js";
import { clearPreview, markPreviewStale, showPreview, showProblem } from "./preview.js";

/** The preview is requested this long after the last keystroke. */
const TYPING_DELAY_MS = 400;

const form = getElement("editor", HTMLFormElement);
const kindSelect = getElement("kind", HTMLSelectElement);
const valueInput = getElement("value", HTMLInputElement);
const targetSelect = getElement("target", HTMLSelectElement);
const timingSelect = getElement("timing", HTMLSelectElement);
const daysInput = getElement("days", HTMLInputElement);
const accountList = getElement("accounts");
const saveButton = getElement("save", HTMLButtonElement);

/** @type {Folder[]} */
let folders = [];
/** @type {string | undefined} Undefined for a new rule. */
let editedRuleId;
/** Until the user chooses accounts, they follow the target. */
let areAccountsChosen = false;
let previewTimer = 0;

const listAccountBoxes = () => [...accountList.querySelectorAll("input")];

/** @returns {RuleDefinition} */
function readRule() {
  return {
    kind: /** @type {RuleDefinition["kind"]} */ (kindSelect.value),
    value: valueInput.value,
    target: targetSelect.value,
    accounts: listAccountBoxes()
      .filter(({ checked }) => checked)
      .map(({ value }) => value),
    timing: /** @type {RuleDefinition["timing"]} */ (timingSelect.value),
    days: daysInput.validity.valid ? daysInput.valueAsNumber : DEFAULT_RULE_DAYS,
  };
}

/** @param {string} [selectedTarget] If it is not among the options, none is selected. */
function renderTargets(selectedTarget) {
  const isSure = kindSelect.value === "sure";
  const generalOption = isSure
    ? createElement("option", { value: "" }, getText("ruleAnyFolder"))
    : createElement("option", { value: "archive" }, getText("outcome_archive"));
  const folderOptions = createFolderOptions(folders.filter(({ isSuggestible }) => isSuggestible));
  targetSelect.replaceChildren(generalOption, ...folderOptions);
  targetSelect.selectedIndex = [...targetSelect.options].findIndex(
    ({ value }) => value === selectedTarget,
  );
}

/** @param {string[]} selectedIds */
function renderAccounts(selectedIds) {
  const inboxes = folders.filter(({ role, excluded }) => role === "inbox" && !excluded);
  const namesById = new Map(inboxes.map(({ accountId, accountName }) => [accountId, accountName]));
  const labels = [...namesById].map(([value, name]) => {
    const checked = selectedIds.includes(value);
    const box = createElement("input", { type: "checkbox", value, checked });
    return createElement("label", {}, box, name);
  });
  accountList.replaceChildren(...labels);
}

/** By default a rule takes no mail to another account's server. A "sure" rule never does. */
function updateAccounts() {
  const target = folders.find(({ id }) => id === targetSelect.value);
  const isConfined = kindSelect.value === "sure" && target !== undefined;
  const boxes = listAccountBoxes();
  const hasOwnInbox = boxes.some(({ value }) => value === target?.accountId);
  for (const box of boxes) {
    box.disabled = isConfined;
    if (isConfined || !areAccountsChosen) {
      const isOpenToAll = !target || (!isConfined && !target.remote && !hasOwnInbox);
      box.checked = isOpenToAll || box.value === target.accountId;
    }
  }
}

/** Shows only the fields that the chosen condition and time need. */
function updateFields() {
  const hasValue = kindSelect.value !== "sure";
  const valueLabel = getElement("value-label");
  valueInput.hidden = valueLabel.hidden = !hasValue;
  valueLabel.textContent = hasValue ? getText(`ruleValue_${kindSelect.value}`) : "";
  valueInput.placeholder = kindSelect.value === "list" ? "news.example.org" : "news@example.org";
  const hasDays = timingSelect.value === "days";
  daysInput.hidden = daysInput.disabled = getElement("days-label").hidden = !hasDays;
  updateAccounts();
}

/** @param {number} delayMs */
function schedulePreview(delayMs) {
  clearTimeout(previewTimer);
  saveButton.disabled = true;
  const rule = readRule();
  if (targetSelect.selectedIndex < 0 || (rule.kind !== "sure" && !rule.value.trim())) {
    clearPreview();
    return;
  }
  markPreviewStale();
  previewTimer = setTimeout(async () => {
    if (await showPreview(rule, folders)) {
      saveButton.disabled = false;
    }
  }, delayMs);
}

/** @param {Event} event */
function handleInput({ target: field }) {
  if (field === kindSelect) {
    const hasFolder = folders.some(({ id }) => id === targetSelect.value);
    renderTargets(hasFolder ? targetSelect.value : "");
  }
  areAccountsChosen ||= field instanceof Node && accountList.contains(field);
  updateFields();
  // The record does not depend on the time.
  if (field !== timingSelect && field !== daysInput) {
    schedulePreview(field === valueInput ? TYPING_DELAY_MS : 0);
  }
}

function closeEditor() {
  clearTimeout(previewTimer);
  clearPreview();
  form.hidden = true;
  getElement("new-rule").focus();
}

/** @param {SubmitEvent} event */
async function saveRule(event) {
  event.preventDefault();
  saveButton.disabled = true;
  const { problem } = await callBackground("saveRule", readRule(), editedRuleId);
  if (problem) {
    showProblem(problem);
    saveButton.disabled = false;
  } else {
    closeEditor();
  }
}

/**
 * @param {RuleDefinition} [definition] The initial values of the fields.
 * @param {RuleDescription} [editedRule] The existing rule that is replaced.
 */
export async function openEditor(definition, editedRule) {
  folders = await callBackground("listFolders");
  editedRuleId = editedRule?.id;
  areAccountsChosen = definition !== undefined;
  kindSelect.value = definition?.kind ?? "sender";
  valueInput.value = definition?.value ?? "";
  timingSelect.value = definition?.timing ?? "read";
  daysInput.valueAsNumber = definition?.days ?? DEFAULT_RULE_DAYS;
  renderTargets(definition?.target);
  renderAccounts(definition?.accounts ?? []);
  updateFields();
  getElement("editor-title").textContent = getText(editedRule ? "ruleOfferEdit" : "ruleNew");
  saveButton.textContent = getText(editedRule?.pauseReason === null ? "ruleSave" : "ruleSwitchOn");
  form.hidden = false;
  kindSelect.focus();
  clearPreview();
  schedulePreview(0);
}

daysInput.max = String(MAX_RULE_DAYS);
form.addEventListener("input", handleInput);
form.addEventListener("submit", saveRule);
getElement("cancel").addEventListener("click", closeEditor);
