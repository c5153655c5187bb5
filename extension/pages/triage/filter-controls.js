/** The controls that filter and sort triage's list. */

import { getText } from "../../shared/i18n.js";
import { createElement, getElement } from "../components/dom.js";
import { AGE_RANGES, READ_STATES } from "./filter.js";
import { SORT_ORDERS } from "./sorting.js";

/** @import { Filter } from "./filter.js" */
/** @import { SortOrder } from "./sorting.js" */

/** @param {(filter: Filter, sortOrder: SortOrder) => void} onChanged */
export function mountFilterControls(onChanged) {
  const textInput = getElement("filter-text", HTMLInputElement);
  const ageSelect = fillSelect("filter-age", "triageAge", Object.keys(AGE_RANGES));
  const readSelect = fillSelect("filter-read", "triageRead", READ_STATES);
  const sortSelect = fillSelect("sort-order", "triageSort", SORT_ORDERS);

  function reportChange() {
    const filter = { text: textInput.value, age: ageSelect.value, readState: readSelect.value };
    onChanged(/** @type {Filter} */ (filter), /** @type {SortOrder} */ (sortSelect.value));
  }

  textInput.placeholder = getText("triageFilter");
  textInput.addEventListener("input", reportChange);
  textInput.addEventListener("keydown", (event) => {
    if (["Enter", "ArrowDown"].includes(event.key) && !event.isComposing) {
      event.preventDefault();
      getElement("list").focus();
    }
  });
  for (const select of [ageSelect, readSelect, sortSelect]) {
    select.addEventListener("change", reportChange);
    focusListAfterPointerChange(select);
  }

  return {
    focusText: () => textInput.select(),

    /** @returns {boolean} Whether there was a text to clear. */
    clearText() {
      const hasText = textInput.value !== "";
      if (hasText) {
        textInput.value = "";
        reportChange();
      }
      return hasText;
    },
  };
}

/**
 * Lets the list's keys work after a choice by mouse. An arrow key changes a closed <select> too, and
 * must leave the focus there.
 * @param {HTMLSelectElement} select
 */
export function focusListAfterPointerChange(select) {
  let isUsedByKeyboard = false;
  select.addEventListener("keydown", () => (isUsedByKeyboard = true));
  select.addEventListener("mousedown", () => (isUsedByKeyboard = false));
  select.addEventListener("change", () => isUsedByKeyboard || getElement("list").focus());
}

/**
 * @param {string} id
 * @param {string} textPrefix
 * @param {readonly string[]} values
 */
function fillSelect(id, textPrefix, values) {
  const select = getElement(id, HTMLSelectElement);
  select.append(
    ...values.map((value) => createElement("option", { value }, getText(`${textPrefix}_${value}`))),
  );
  return select;
}
