/** Presents a group, and its target: a folder, or the outcome "trash" or "archive". */

import { formatPercent, getText } from "../../shared/i18n.js";
import { createElement } from "../components/dom.js";
import { isOutcome } from "./plan.js";

/** @import { FolderLabel } from "../../background/suggestions/folder-labels.js" */
/** @import { Group } from "./plan.js" */

/**
 * Returns a group's heading: its target if it has one, and what its messages share.
 * @param {Group} group
 * @returns {{title: string, detail: string}}
 */
export function describeGroup({ target, shared, items }) {
  const kindText = getText(`triageShared_${shared.kind}`);
  if (!target) {
    return shared.text ? { title: shared.text, detail: kindText } : { title: kindText, detail: "" };
  }
  // One message shares nothing, and its row shows its sender and subject.
  if (items.length === 1 && shared.kind !== "misfiled" && shared.kind !== "list") {
    return { title: target.label, detail: "" };
  }
  const detail = shared.text ? getText("triageSharedValue", kindText, shared.text) : kindText;
  return { title: target.label, detail };
}

/** @param {FolderLabel | undefined} target */
export function renderTargetIcon(target) {
  return createElement("span", { className: `icon ${isOutcome(target) ? target?.id : "folder"}` });
}

/** @param {number | undefined} percent An integer, or undefined for a target that is not suggested. */
export function formatProbability(percent) {
  if (percent === undefined) {
    return "";
  }
  return percent === 0 ? `<${formatPercent(0.01)}` : formatPercent(percent / 100);
}
