/** The hit rate, the feedback counts, and the number of unconfirmed automatic tags. */

import { formatPercent, getPluralText, getText } from "../../shared/i18n.js";
import { getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { formatTrial } from "../components/trial.js";
import { renderChart } from "./chart.js";
import { groupIntoPeriods, sumCounts } from "./hit-rate.js";

/** @import { Period } from "./hit-rate.js" */

/** @returns {Promise<boolean>} False if the host is unavailable, which the first section reports. */
export async function renderStatistics() {
  const statistics = await callBackground("getStatistics").catch(() => undefined);
  if (!statistics) {
    return false;
  }
  const { days, clicks, reading, unconfirmed, trial } = statistics;
  renderHitRate(days);
  getElement("trial").textContent = trial?.messages ? formatTrial(trial) : "";
  const feedbackCounts = [clicks.folders, clicks.tags, reading.folders, reading.tags];
  getElement("feedback-counts").textContent = getText("origins", ...feedbackCounts);
  getElement("feedback-counts").hidden = !feedbackCounts.some(Boolean);
  getElement("unconfirmed-line").hidden = !unconfirmed;
  getElement("unconfirmed").textContent = getPluralText("unconfirmed", unconfirmed);
  getElement("remove-unconfirmed", HTMLButtonElement).disabled = !unconfirmed;
  return true;
}

export async function removeUnconfirmedTags() {
  const result = await callBackground("removeUnconfirmedTags");
  await renderStatistics();
  getElement("unconfirmed-line").hidden = false;
  getElement("unconfirmed").textContent = result.code
    ? getText("tagFailed")
    : getPluralText("unconfirmedRemoved", result.removed);
}

/** @param {Period[]} days */
function renderHitRate(days) {
  const { filings, first, offered } = sumCounts(days);
  getElement("hit-rate").textContent = filings
    ? getPluralText(
        "hitRate",
        filings,
        formatPercent(first / filings),
        formatPercent(offered / filings),
      )
    : getText("hitRateNone");
  const periods = groupIntoPeriods(days);
  const chart = getElement("chart");
  chart.hidden = periods.length < 2;
  chart.replaceChildren(...(chart.hidden ? [] : renderChart(periods)));
}
