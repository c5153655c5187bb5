/** The controls that set which checkboxes triage selects automatically. */

import { formatPercent, getText } from "../../shared/i18n.js";
import { loadSettings, saveSettings } from "../../shared/settings.js";
import { createElement, getElement } from "../components/dom.js";
import { MIN_PERCENT_BY_LEVEL } from "./plan.js";

/** @import { AutoCheckRule } from "./plan.js" */

/**
 * Sets the controls from the settings, and saves each change.
 * @returns {Promise<() => AutoCheckRule>} A function that reads the controls.
 */
export async function mountAutoCheckControls() {
  const levelSelect = getElement("confidence", HTMLSelectElement);
  const unreadCheckbox = getElement("with-unread", HTMLInputElement);
  const getLevel = () => /** @type {keyof typeof MIN_PERCENT_BY_LEVEL} */ (levelSelect.value);

  for (const [level, minPercent] of Object.entries(MIN_PERCENT_BY_LEVEL)) {
    const label = getText(`triageSureness_${level}`, formatPercent(minPercent / 100));
    levelSelect.append(createElement("option", { value: level }, label));
  }
  const settings = await loadSettings();
  levelSelect.value = settings.triageSureness;
  unreadCheckbox.checked = settings.triageUnread;
  getElement("auto-check").addEventListener("change", () => {
    saveSettings({ triageSureness: getLevel(), triageUnread: unreadCheckbox.checked });
  });

  return () => ({
    minPercent: MIN_PERCENT_BY_LEVEL[getLevel()] ?? MIN_PERCENT_BY_LEVEL.sure,
    includesUnread: unreadCheckbox.checked,
  });
}
