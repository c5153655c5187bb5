/** Two-way binding between checkboxes and Boolean settings. */

import { addSettingsListener, loadSettings, saveSettings } from "../../shared/settings.js";
import { getElement } from "./dom.js";

/** @param {("autoTag" | "markRead" | "withReplies")[]} names Each is also its checkbox's id. */
export async function bindSettingCheckboxes(names) {
  async function renderCheckboxes() {
    const settings = await loadSettings();
    for (const name of names) {
      getElement(name, HTMLInputElement).checked = settings[name];
    }
  }

  for (const name of names) {
    const checkbox = getElement(name, HTMLInputElement);
    checkbox.addEventListener("change", () => saveSettings({ [name]: checkbox.checked }));
  }
  addSettingsListener(renderCheckboxes);
  await renderCheckboxes();
}
