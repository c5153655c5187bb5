/** The texts that describe a rule, for the background and the pages. */

/** @import { RuleDefinition, RuleDescription, RuleRecord } from "../background/host/protocol.js" */
import { getPluralText, getText } from "./i18n.js";

/** @param {Pick<RuleDefinition, "kind" | "value">} rule */
export function formatCondition({ kind, value }) {
  return getText(`ruleName_${kind}`, value);
}

/** @param {Pick<RuleDefinition, "timing" | "days">} rule */
export function formatTiming({ timing, days }) {
  return timing === "days" ? getPluralText("ruleAfterDays", days) : getText(`ruleTiming_${timing}`);
}

/** @param {RuleRecord} record */
export function formatRecord({ matchedCount, agreedCount }) {
  return matchedCount > 0
    ? getText("ruleRecord", agreedCount, matchedCount)
    : getText("ruleRecordEmpty");
}

/** @param {NonNullable<RuleDescription["pauseReason"]>} pauseReason */
export function formatPauseReason(pauseReason) {
  return getText(`rulePaused_${pauseReason.replace("-", "_")}`);
}
