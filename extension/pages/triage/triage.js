/** The triage page: lists mail in groups, and files a group or all checked messages at once. */

import { getShortcutText } from "../../shared/i18n.js";
import { focusPage, getElement, localizePage } from "../components/dom.js";
import { addBackgroundListener, callBackground } from "../components/rpc.js";
import { mountAutoCheckControls } from "./auto-check-controls.js";
import { mountTriage } from "./controller.js";
import { mountScopeControls } from "./scope.js";
import { TriageState } from "./state.js";

localizePage();
getElement("keys").textContent = getShortcutText("triageKeys");
focusPage(getElement("list"));

const [{ id: tabId = -1 } = {}, tags, accounts, getScope, getRule] = await Promise.all([
  messenger.tabs.getCurrent(),
  messenger.messages.tags.list(),
  messenger.accounts.list(false),
  mountScopeControls(),
  mountAutoCheckControls(),
]);

/** @type {ConstructorParameters<typeof TriageState>[0]} */
const backend = {
  openSession: () => callBackground("openTriageSession", tabId),
  addMessages: (headers) => callBackground("addTriageMessages", tabId, headers),
  removeMessages: (messageIds) => callBackground("removeTriageMessages", tabId, messageIds),
  groupMessages: () => callBackground("groupTriageMessages", tabId),
  groupMisfiledMessages: (folderId) => callBackground("groupMisfiledMessages", folderId),
  readBodies: (headers) => callBackground("readTriageBodies", tabId, headers),
  cancelReads: () => callBackground("cancelTriageReads", tabId),
  waitForTraining: () => callBackground("waitForTraining"),
  findOrCreateFolder: (target) => callBackground("findOrCreateFolder", target),
  fileEach: (steps) => callBackground("fileEach", steps),
  undoFiling: (filingId) => callBackground("undoFiling", filingId),
  acceptTags: (headers) => callBackground("acceptSuggestedTags", headers),
  undoTags: (acceptanceId) => callBackground("undoTagAcceptance", acceptanceId),
  undoLastAction: () => callBackground("undoLastAction"),
  confirmFolder: (headers, isConfirmed) => callBackground("confirmFolder", headers, isConfirmed),
};
const state = new TriageState(backend, getScope(), getRule());
/** Exported for the benchmarks, whose simulated user reads the rows. */
export const view = mountTriage(state, { tabId, tags, accounts });
let animationFrameId = 0;

getElement("scope-controls").addEventListener("change", () => state.loadScope(getScope()));
getElement("auto-check").addEventListener("change", () => {
  state.setRule(getRule());
  view.rerenderRows();
});
addBackgroundListener("messagesRemoved", (messageIds) => state.handleRemovedMessages(messageIds));
addBackgroundListener("messagesRestored", (messages) => state.handleRestoredMessages(messages));
addBackgroundListener("messageUpdated", (header) => {
  state.plan.updateHeader(header);
  // Marking a folder as read causes one event for each message, so render once per frame.
  cancelAnimationFrame(animationFrameId);
  animationFrameId = requestAnimationFrame(() => view.rerenderRows());
});
addBackgroundListener("noticeChanged", (notice) => {
  if (notice && (state.phase === "moving" || !document.hidden)) {
    view.renderNotice(notice);
  }
});
state.loadScope();
