/** The targets of the keys 1 to 3, which never delete or archive. It does not use the DOM. */

import { isHeading } from "./outline.js";
import { isOutcome } from "./plan.js";

/** @import { FolderLabel } from "../../background/suggestions/folder-labels.js" */
/** @import { Operand } from "./outline.js" */

const CHOICE_COUNT = 3;

/**
 * @typedef {{folder: FolderLabel, percent?: number}} FolderChoice
 * @typedef {FolderChoice | {newName: string}} Choice An existing folder, or one to create.
 */

/**
 * Returns the group's own target or proposed folder, followed by other suggestions.
 * @param {Operand} operand
 * @param {string | undefined} proposedName See `getProposedName`.
 * @param {FolderChoice[]} alternatives The host's ranking for the operand; empty until it arrives.
 * @returns {Choice[]}
 */
export function getChoices({ kind, items, row }, proposedName, alternatives) {
  const { target } = items[0];
  const hasCommonFolder =
    target && !isOutcome(target) && items.every((item) => item.target?.id === target.id);
  if (hasCommonFolder) {
    const percent = kind === "message" && !isHeading(row) ? row.percent : undefined;
    const otherChoices = alternatives.filter(({ folder }) => folder.id !== target.id);
    return [{ folder: target, percent }, ...otherChoices].slice(0, CHOICE_COUNT);
  }
  // One message is no reason for a folder.
  const newFolders = proposedName && kind !== "message" ? [{ newName: proposedName }] : [];
  return [...newFolders, ...alternatives].slice(0, CHOICE_COUNT);
}

/**
 * Returns the name that the host proposes for a new folder, if the operand lies in one group.
 * @param {Operand} operand
 * @param {import("./outline.js").TriageOutline} outline
 */
export function getProposedName({ items }, outline) {
  const isInOneGroup = items.every(({ groupKey }) => groupKey === items[0].groupKey);
  return (isInOneGroup && outline.getHeading(items[0])?.name) || undefined;
}

/** @param {Choice} choice */
export function getChoiceKey(choice) {
  return "folder" in choice ? choice.folder.id : `\n${choice.newName}`;
}

/**
 * Returns evenly spaced headers of `items`, and at least one from each of their accounts.
 * @param {Operand["items"]} items
 * @param {number} sampleSize
 */
export function sampleHeaders(items, sampleSize) {
  const stride = Math.ceil(items.length / sampleSize);
  const itemsByAccount = Map.groupBy(items, ({ header }) => header.folder?.accountId);
  return [...itemsByAccount.values()]
    .flatMap((accountItems) => accountItems.filter((_, index) => index % stride === 0))
    .map(({ header }) => header);
}
