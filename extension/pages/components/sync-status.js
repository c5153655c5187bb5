/** The "Learning" section of the welcome and settings pages: host errors and scan progress. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { saveSettings } from "../../shared/settings.js";
import { createElement } from "./dom.js";
import { addBackgroundListener, callBackground } from "./rpc.js";

/** @typedef {import("../../background/ui/page-rpc.js").RpcEvents["syncStatus"]} SyncStatus */

/**
 * @param {HTMLElement} parent
 * @param {object} options
 * @param {(status: SyncStatus) => unknown} options.onStatus Is called after each update.
 * @param {HTMLElement[]} [options.controls] Are placed next to the progress text.
 */
export function mountSyncStatus(parent, { onStatus, controls = [] }) {
  const views = [createHostProblemView(), createProgressView(controls), createWaitingFoldersView()];
  parent.append(...views.flatMap(({ elements }) => elements));
  addBackgroundListener("syncStatus", (status) => {
    for (const view of views) {
      view.render(status);
    }
    onStatus(status);
  });
}

function createHostProblemView() {
  const problemText = createElement("p", { id: "problem-text", role: "alert" });
  const explanation = createElement("p", { className: "muted" }, getText("hostExplained"));
  const retryButton = createElement(
    "button",
    { id: "retry", onclick: () => callBackground("reconnectHost") },
    getText("retry"),
  );
  const problemBanner = createElement(
    "div",
    { id: "problem", className: "line banner problem", hidden: true },
    createElement("div", {}, problemText, explanation),
    retryButton,
  );
  const rebuiltBanner = createElement(
    "p",
    { id: "rebuilt", className: "banner", hidden: true },
    getText("learningRebuilt"),
  );

  /** @param {SyncStatus} status */
  function render({ problem, rebuilt }) {
    problemBanner.hidden = !problem?.action;
    problemText.textContent = problem?.text ?? "";
    rebuiltBanner.hidden = !rebuilt;
  }

  return { elements: [problemBanner, rebuiltBanner], render };
}

/** @param {HTMLElement[]} controls */
function createProgressView(controls) {
  const progressText = createElement("p", { id: "learning" });
  const pauseButton = createElement("button", { id: "pause", hidden: true });
  const line = createElement("div", { className: "line" }, progressText, pauseButton, ...controls);
  const progressBar = createElement("progress", {
    id: "progress",
    ariaLabel: getText("learningTitle"),
    hidden: true,
  });

  /** @param {SyncStatus} status */
  function render({ problem, scanning, paused, done, total, learned }) {
    const isInProgress = !problem && (scanning || paused) && done < total;
    line.hidden = Boolean(problem?.action);
    progressText.textContent = isInProgress
      ? getText(paused ? "learningPaused" : "learningProgress", done, total)
      : (problem?.text ?? getPluralText("learned", learned));
    Object.assign(progressBar, { hidden: !isInProgress, max: total || 1, value: done });
    pauseButton.hidden = !scanning && !paused;
    pauseButton.textContent = getText(paused ? "resume" : "pause");
    pauseButton.onclick = () => saveSettings({ scanPaused: !paused });
  }

  return { elements: [line, progressBar], render };
}

/** Lists the folders that cannot be learned until Thunderbird has loaded them. */
function createWaitingFoldersView() {
  const summary = createElement("summary", { id: "waiting-count" });
  const folderList = createElement("ul", { id: "waiting-folders", className: "muted" });
  const explanation = createElement("p", { className: "muted" }, getText("waitingExplained"));
  const fetchButton = createElement(
    "button",
    { id: "fetch", className: "primary", onclick: fetchFolders },
    getText("fetchWaiting"),
  );
  const banner = createElement(
    "div",
    { id: "waiting", className: "line banner", hidden: true },
    createElement("div", {}, createElement("details", {}, summary, folderList), explanation),
    fetchButton,
  );
  const failureBanner = createElement("p", {
    id: "fetch-failed",
    className: "banner problem",
    role: "alert",
  });
  let renderedIds = "";

  async function fetchFolders() {
    failureBanner.textContent = "";
    const remainingCount = await callBackground("fetchWaitingFolders");
    failureBanner.textContent = remainingCount ? getPluralText("fetchFailed", remainingCount) : "";
  }

  /** @param {SyncStatus} status */
  async function render({ waiting: folderIds }) {
    banner.hidden = !folderIds.length;
    summary.textContent = getPluralText("waiting", folderIds.length);
    if (renderedIds === folderIds.join()) {
      return;
    }
    renderedIds = folderIds.join();
    const labels = await Promise.all(folderIds.map((id) => callBackground("getFolderLabel", id)));
    folderList.replaceChildren(
      ...labels.map((label) => createElement("li", {}, label?.path ?? "")),
    );
  }

  return { elements: [banner, failureBanner], render };
}
