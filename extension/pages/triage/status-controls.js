/** Renders the counts, buttons and progress bar around triage's list. */

import { MAX_TRIAGE_MESSAGES } from "../../shared/host-constants.js";
import { getPluralText, getText } from "../../shared/i18n.js";
import { getElement } from "../components/dom.js";
import { isTrash } from "./plan.js";

/** @import { Item } from "./plan.js" */

/** @typedef {ReturnType<import("./state.js").TriageState["getStatus"]>} TriageStatus */

/**
 * @param {TriageStatus} status
 * @param {Item[]} matchingItems Those that match the filter.
 * @param {number} itemCount Regardless of the filter.
 */
export function renderStatusControls(status, matchingItems, itemCount) {
  const { phase, listedCount, isListing, hasFailed } = status;
  document.body.dataset.state = phase;
  getElement("list").ariaBusy = String(status.isGroupingPending);
  getElement("summary").textContent =
    matchingItems.length === itemCount
      ? getPluralText("selected", itemCount)
      : getPluralText("triageMatching", itemCount, matchingItems.length);
  getElement("summary").hidden = itemCount === 0;
  getElement("empty").textContent =
    matchingItems.length === 0 ? getEmptyListText(status, itemCount) : "";

  const limitBanner = getElement("limit");
  limitBanner.hidden = isListing || listedCount <= MAX_TRIAGE_MESSAGES;
  limitBanner.textContent = getText("triageLimit", MAX_TRIAGE_MESSAGES, listedCount);

  const checkedItems = matchingItems.filter(({ isChecked, target }) => isChecked && target);
  const fileButton = getElement("file", HTMLButtonElement);
  fileButton.textContent = getFileButtonText(checkedItems);
  fileButton.disabled = checkedItems.length === 0;

  getElement("undo").hidden = !status.canUndo;

  const refreshButton = getElement("refresh");
  refreshButton.hidden = !hasFailed && !(status.isOutdated && itemCount > 0);
  refreshButton.textContent = getText(hasFailed ? "triageRetry" : "triageRefresh");
  renderProgress(status);
}

/** @param {TriageStatus} status */
function renderProgress({ isListing, listedCount, readProgress }) {
  const progress = getElement("progress", HTMLProgressElement);
  const text = getElement("reading-text");
  getElement("reading").hidden = !isListing && !readProgress;
  getElement("stop").hidden = isListing;
  progress.hidden = isListing;
  if (isListing) {
    text.textContent = getText("triageListing", listedCount);
  } else if (readProgress) {
    const { doneCount, totalCount } = readProgress;
    text.textContent = getText("triageReading", doneCount, totalCount);
    Object.assign(progress, { max: totalCount || 1, value: doneCount });
  }
}

/**
 * @param {TriageStatus} status
 * @param {number} itemCount
 */
function getEmptyListText({ isGroupingPending, hasFailed, scopeKind }, itemCount) {
  if (itemCount > 0) {
    return getText("triageNoMatch");
  }
  if (isGroupingPending || hasFailed) {
    return "";
  }
  return getText(scopeKind === "misfiled" ? "triageNoMisfiled" : "triageEmpty");
}

/** @param {Item[]} checkedItems */
function getFileButtonText(checkedItems) {
  const deletionCount = checkedItems.filter(({ target }) => isTrash(target)).length;
  const filingCount = checkedItems.length - deletionCount;
  if (checkedItems.length === 0) {
    return getText("triageFileTicked");
  }
  if (deletionCount === 0) {
    return getPluralText("triageFile", filingCount);
  }
  if (filingCount === 0) {
    return getPluralText("triageDelete", deletionCount);
  }
  return getText("triageFileAndDelete", filingCount, deletionCount);
}
