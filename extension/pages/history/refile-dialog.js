/** Sends one message of the history to a folder that the user picks. */

import { getText } from "../../shared/i18n.js";
import { FolderDialog } from "../components/folder-dialog.js";
import { callBackground } from "../components/rpc.js";
import { showResult } from "./result-banner.js";

/** @import { MoveView } from "../../background/ui/history.js" */

const dialog = new FolderDialog();

/** @param {MoveView} move */
export async function openRefileDialog(move) {
  const header = await callBackground("findHistoryMessage", move);
  if (!header) {
    showResult({ text: getText("historyGone"), isProblem: true });
    return;
  }
  await dialog.pickFolder(header.subject || getText("noSubject"), [header], async (target) => {
    showResult(await callBackground("refileHistoryMessage", move, target));
  });
}
