/** The page that opens after installation: the scan, a shortcut test, and the trial's accuracy. */

import { addClickListeners, focusPage, getElement, localizePage } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { bindSettingCheckboxes } from "../components/setting-checkboxes.js";
import { mountSyncStatus } from "../components/sync-status.js";
import { createBacklogUpdater } from "./backlog.js";
import { mountShortcutTest } from "./shortcut-test.js";
import { createTrialUpdater } from "./trial-results.js";

localizePage();
focusPage(getElement("title"));
const updateTrial = createTrialUpdater();
const updateBacklog = createBacklogUpdater();
mountSyncStatus(getElement("scan"), {
  onStatus(status) {
    updateTrial(status);
    updateBacklog(status);
  },
});
addClickListeners({
  "clear-backlog": () => callBackground("openTriage"),
  triage: () => callBackground("openTriage"),
  rules: () => callBackground("openRules"),
  settings: () => callBackground("openSettings"),
});
await Promise.all([mountShortcutTest(), bindSettingCheckboxes(["autoTag"])]);
