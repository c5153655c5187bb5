/** Shows what the rule in the editor would have done on past mail. */

/** @import { RuleDefinition } from "../../background/host/protocol.js" */
/** @import { Folder } from "../../background/mailbox/folder-roles.js" */
import { formatList, getText } from "../../shared/i18n.js";
import { formatRecord } from "../../shared/rule-text.js";
import { createElement, getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";

const recordBox = getElement("record");
const problemBanner = getElement("editor-problem");
const triageButton = getElement("triage");
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
/** A reply is dropped if this has changed since its request. */
let requestNumber = 0;

export function markPreviewStale() {
  requestNumber++;
  recordBox.ariaBusy = "true";
}

export function clearPreview() {
  requestNumber++;
  recordBox.hidden = true;
  problemBanner.hidden = true;
}

/** @param {string} text */
export function showProblem(text) {
  problemBanner.hidden = false;
  problemBanner.textContent = text;
}

/**
 * @param {RuleDefinition} rule
 * @param {Folder[]} folders
 * @returns {Promise<boolean>} Whether the record of `rule` is now on screen.
 */
export async function showPreview(rule, folders) {
  const ownNumber = ++requestNumber;
  const { result, problem = "" } = await callBackground("previewRule", rule);
  if (ownNumber !== requestNumber) {
    return false;
  }
  if (!result) {
    clearPreview();
    showProblem(problem);
    return false;
  }
  const { value, record, exceptions } = result;

  /** @param {string | undefined} folderId It can also be "trash" or "archive". */
  function getFolderName(folderId) {
    if (folderId === "trash" || folderId === "archive") {
      return getText(`ruleWentTo_${folderId}`);
    }
    return folders.find(({ id }) => id === folderId)?.names.join("/") ?? "";
  }

  const folderCounts = record.elsewhere.map(
    ({ folder, count }) => `${getFolderName(folder)} (${count.toLocaleString()})`,
  );
  const rows = exceptions.map(({ header, target }) => {
    const actualName = getFolderName(header.folder?.id);
    const location = rule.target
      ? actualName
      : getText("ruleInsteadOf", actualName, getFolderName(target));
    return createElement(
      "li",
      { title: `${header.author}\n${header.subject}\n${location}` },
      createElement("bdi", { className: "subject" }, header.subject || header.author),
      createElement("bdi", { className: "location" }, location),
      createElement("span", { className: "muted" }, dateFormat.format(new Date(header.date))),
    );
  });
  getElement("record-text").textContent = formatRecord(record);
  getElement("record-help").textContent =
    rule.kind === "sender" ? "" : getText(`ruleRecordHelp_${rule.kind}`);
  getElement("elsewhere").textContent =
    folderCounts.length > 0 ? getText("ruleElsewhere", formatList(folderCounts)) : "";
  getElement("exceptions").replaceChildren(...rows);
  problemBanner.hidden = true;
  recordBox.hidden = false;
  recordBox.ariaBusy = "false";
  showTriageButton({ ...rule, value }, ownNumber);
  return true;
}

/**
 * @param {RuleDefinition} rule
 * @param {number} ownNumber
 */
async function showTriageButton(rule, ownNumber) {
  triageButton.hidden = true;
  const { result: headers = [] } = await callBackground("findRuleInboxMessages", rule);
  if (ownNumber === requestNumber && headers.length > 0) {
    triageButton.hidden = false;
    triageButton.textContent = getText("ruleTriage", headers.length);
    triageButton.onclick = () => callBackground("openTriage", undefined, { headers });
  }
}
