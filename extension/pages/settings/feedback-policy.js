/** The advanced settings: the implicit-feedback policy and its threshold. */

import { addSettingsListener, loadSettings, saveSettings } from "../../shared/settings.js";
import { getElement } from "../components/dom.js";

/** @import { Settings } from "../../shared/settings.js" */

export async function mountFeedbackPolicy() {
  const policySelect = getElement("policy", HTMLSelectElement);
  const thresholdInput = getElement("threshold", HTMLInputElement);

  async function renderControls() {
    const { policy, threshold } = await loadSettings();
    policySelect.value = policy;
    // The field shows the number of actions needed, which must exceed the threshold.
    thresholdInput.value = String(threshold + 1);
    thresholdInput.disabled = policy === "noif" || policy === "sif";
  }

  policySelect.addEventListener("change", () => {
    saveSettings({ policy: /** @type {Settings["policy"]} */ (policySelect.value) });
  });
  thresholdInput.addEventListener("change", () => {
    if (thresholdInput.reportValidity()) {
      saveSettings({ threshold: thresholdInput.valueAsNumber - 1 });
    }
  });
  addSettingsListener(renderControls);
  await renderControls();
}
