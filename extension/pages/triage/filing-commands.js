/** The commands that act on the marked rows, or else on the cursor's row. */

import { getPluralText } from "../../shared/i18n.js";
import { sampleHeaders } from "./choices.js";
import { isHeading } from "./outline.js";
import { getDeletableItems } from "./plan.js";

/** @import { Target } from "../../background/actions.js" */
/** @import { FolderDialog } from "../components/folder-dialog.js" */
/** @import { OperandCommand } from "./keymap.js" */
/** @import { Operand } from "./outline.js" */
/** @import { Item } from "./plan.js" */
/** @import { TriageState } from "./state.js" */
/** @import { TriageView } from "./view.js" */

/** The folder picker reads this many of the operand's messages to rank its folders. */
const PICKER_SAMPLE_SIZE = 5;

/**
 * @param {TriageState} state
 * @param {TriageView} view
 * @param {FolderDialog} folderDialog
 * @param {Map<string, string>} rootIdByAccountId The parents of the folders that the host proposes.
 * @returns {Record<OperandCommand, (operand: Operand) => unknown>}
 */
export function createFilingCommands(state, view, folderDialog, rootIdByAccountId) {
  /**
   * Returns a function that files `items`, with the suggestions that are on screen now.
   * @param {Item[]} items
   */
  function createFiler(items) {
    const suggestedFolderIds = view.actionPane.choices.flatMap((choice) =>
      "folder" in choice ? choice.folder.id : [],
    );
    return (/** @type {Target} */ target) => {
      // A message can have moved by other means while the dialog was open.
      const presentItems = items.filter(({ header }) => state.plan.items.has(header.id));
      if (presentItems.length > 0) {
        state.fileToTarget(presentItems, target, suggestedFolderIds);
      }
    };
  }

  /**
   * @param {Operand} operand
   * @param {number} choiceIndex
   */
  function fileToChoice({ items }, choiceIndex) {
    const choice = view.actionPane.choices.at(choiceIndex);
    if (choice && "folder" in choice) {
      createFiler(items)({ id: choice.folder.id });
    } else if (choice) {
      const parentId = rootIdByAccountId.get(items[0].header.folder?.accountId ?? "") ?? "";
      createFiler(items)({ parentId, name: choice.newName });
    }
  }

  return {
    chooseFirst: (operand) => fileToChoice(operand, 0),
    chooseSecond: (operand) => fileToChoice(operand, 1),
    chooseThird: (operand) => fileToChoice(operand, 2),
    archive: ({ items }) => createFiler(items)({ id: "archive" }),

    trash({ kind, items, row }) {
      // The rest of a conversation is filed with a message, but never deleted with it.
      const chosenItems = kind === "message" && !isHeading(row) ? [row] : items;
      createFiler(getDeletableItems(chosenItems))({ id: "trash" });
    },

    pickFolder({ items }) {
      const title = getPluralText("triageMove", items.length);
      const headers = sampleHeaders(items, PICKER_SAMPLE_SIZE);
      return folderDialog.pickFolder(title, headers, createFiler(items));
    },

    createFolder({ items }) {
      const title = getPluralText("triageMove", items.length);
      const name = view.actionPane.proposedName ?? "";
      return folderDialog.nameNewFolder(title, sampleHeaders(items, 1), name, createFiler(items));
    },

    acceptTags: ({ items }) => state.acceptTags(items),
    confirmFolder: ({ items }) => state.scope.kind === "misfiled" && state.confirmFolder(items),
  };
}
