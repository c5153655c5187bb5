/** Formats where the messages of one or more filings went. */

import { getPluralText, getText } from "../../shared/i18n.js";

/** @import { TargetView } from "../../background/ui/history.js" */

/**
 * Returns a text such as "Lists (8) · Bills (4) · 2 more folders".
 * @param {{targets: TargetView[], targetCount: number}} summary `targets` are the largest ones.
 */
export function formatTargets({ targets, targetCount }) {
  const texts = targets.map(({ label, count }) => getText("historyTarget", label, count));
  if (targetCount > targets.length) {
    texts.push(getPluralText("historyMoreFolders", targetCount - targets.length));
  }
  return texts.join(" · ");
}
