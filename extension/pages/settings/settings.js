/** The settings page. Each section has its own module. */

import { addClickListeners, focusPage, getElement, localizePage } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { bindSettingCheckboxes } from "../components/setting-checkboxes.js";
import { mountSyncStatus } from "../components/sync-status.js";
import { mountExclusionTree } from "./exclusions.js";
import { mountFeedbackPolicy } from "./feedback-policy.js";
import { mountHiddenBars } from "./hidden-bars.js";
import { mountPins } from "./pins.js";
import { mountRetiredFolders } from "./retired-folders.js";
import { renderRoutes } from "./routes.js";
import { mountShortcuts } from "./shortcuts.js";
import { removeUnconfirmedTags, renderStatistics } from "./statistics.js";

/** @import { SyncStatus } from "../components/sync-status.js" */

const relearnButton = getElement("relearn", HTMLButtonElement);
let wasHostReady = false;

/** Renders the sections whose data comes from the host. */
async function renderHostSections() {
  const isHostAvailable = await renderStatistics();
  if (isHostAvailable) {
    await renderRoutes();
  }
}

/** @param {SyncStatus} status */
function handleSyncStatus({ problem }) {
  const isHostReady = !problem;
  relearnButton.disabled = !isHostReady;
  if (isHostReady && !wasHostReady) {
    renderHostSections();
  }
  wasHostReady = isHostReady;
}

localizePage();
focusPage(getElement("title"));
mountSyncStatus(getElement("scan"), { onStatus: handleSyncStatus, controls: [relearnButton] });
addClickListeners({
  rules: () => callBackground("openRules"),
  history: () => callBackground("openHistory"),
  triage: () => callBackground("openTriage"),
  relearn: () => getElement("confirm", HTMLDialogElement).showModal(),
  "confirm-relearn": () => callBackground("relearn"),
  "remove-unconfirmed": removeUnconfirmedTags,
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) {
    renderHostSections();
  }
});

const folders = await callBackground("listFolders");
await Promise.all([
  bindSettingCheckboxes(["autoTag", "markRead", "withReplies"]),
  mountExclusionTree(getElement("folders"), folders),
  mountFeedbackPolicy(),
  mountHiddenBars(folders),
  mountPins(folders).then(mountShortcuts),
  mountRetiredFolders(),
]);
