/** The user interface: the bar, the popup, the toolbar button, menus, shortcuts and notices. */

import { getPluralText } from "../../shared/i18n.js";
import { createActions } from "../actions.js";
import { isOutcome } from "../mailbox/outcome-folders.js";
import { createBarController } from "./bar-controller.js";
import { createCompose } from "./compose/index.js";
import { createCursor } from "./cursor.js";
import { createHistoryUi } from "./history.js";
import { installMenus } from "./menu.js";
import { goToFolder } from "./navigation.js";
import { createNotices } from "./notices.js";
import { createPageRpcServer } from "./page-rpc.js";
import { createPopupController } from "./popup.js";
import { keepSuggestionsCurrent } from "./refresh.js";
import { createRulesUi } from "./rules.js";
import { listenForShortcuts } from "./shortcuts.js";
import { createSimilarOfferProvider } from "./similar-offer.js";
import { createTagAcceptance } from "./tag-acceptance.js";
import { createToolbarButton } from "./toolbar.js";
import { createTriage } from "./triage.js";
import { openWelcomePageOnFirstRun } from "./welcome.js";

/** @import { Actions } from "../actions.js" */
/** @import { Compose } from "./compose/index.js" */

/** @typedef {ReturnType<typeof createUiFeature>} Ui */

/**
 * @param {object} features
 * @param {import("../feedback/index.js").Feedback} features.feedback
 * @param {import("../host/index.js").HostFeature} features.host
 * @param {import("../mailbox/index.js").Mailbox} features.mailbox
 * @param {import("../moves/index.js").Moves} features.moves
 * @param {import("../reorganize/index.js").Reorganizer} features.reorganizer
 * @param {import("../rules/index.js").Rules} features.rules
 * @param {import("../suggestions/index.js").Suggestions} features.suggestions
 * @param {import("../sync/index.js").Sync} features.sync
 */
export function createUiFeature(features) {
  const { feedback, host, mailbox, moves, suggestions, sync } = features;
  const { connection } = host;
  const { events, folders, selection } = mailbox;

  const notices = createNotices({ moves, suggestions });
  const tagAcceptance = createTagAcceptance({
    bulkTagger: feedback.bulkTagger,
    folders,
    getFailureStatus: suggestions.getFailureStatus,
    moves,
    notices,
  });
  const canUndo = () => moves.canUndo() || tagAcceptance.getNextIdToUndo() !== undefined;
  const cursor = createCursor({ moves, selection });
  const triage = createTriage({ ...features, client: host.client, folders });

  // `actions` needs the popup, which needs `compose`, so these callbacks resolve it when called.
  const compose = createCompose({
    events,
    getFolderTree: folders.getTree,
    loadFolders: mailbox.loader.loadFolders,
    suggestFolders: async (draft) => (await suggestions.getDraftViewModel(draft)).suggestions,
    reportEvent: feedback.reportEvent,
    findOrCreateFolder: (target) => actions.findOrCreateFolder(target),
    fileMessage: (header, id) => actions.fileMessages([header], { id }, { suggestedFolderIds: [] }),
    showProblem: (text) => notices.show(text, { isProblem: true }),
  });
  const popup = createPopupController({ canUndo, compose, notices, suggestions });
  /** @type {Actions} */
  const actions = createActions({
    feedback,
    folders,
    host,
    moves,
    notices,
    sync,
    tagAcceptance,
    openHistory: (options) => historyUi.open(options),
    openTriage: triage.open,
  });
  const bars = createBarController({
    actions,
    connection,
    feedback,
    notices,
    popup,
    selection,
    suggestions,
    sync,
  });
  const toolbar = createToolbarButton({ bars, notices, popup, selection, suggestions });
  const rulesUi = createRulesUi({ ...features, bars, folders, notices, openTriage: triage.open });
  const historyUi = createHistoryUi({ actions, host, moves, rulesUi, suggestions });
  const pageRpc = createPageRpcServer({
    ...features,
    historyUi,
    rulesUi,
    actions,
    notices,
    triage,
  });

  notices.addOfferProvider(
    "similar",
    createSimilarOfferProvider({ client: host.client, openTriage: triage.open }),
  );
  notices.addOfferProvider("replies", (filing) => createRepliesOffer(filing, actions));
  installMenus({ actions, canUndo, openRules: rulesUi.openRules, popup, selection, suggestions });
  listenForShortcuts({ actions, cursor, popup, selection, suggestions });
  keepSuggestionsCurrent({ bars, folders, popup, suggestions, sync, toolbar });
  popup.onChoice.addListener((event) => applyPopupChoice(event, actions, compose));
  moves.onChanged.addListener((changed) =>
    actions.registerAccidentalMoves(popup.findAccidentalMoves(changed)),
  );
  messenger.runtime.onConnect.addListener((port) => {
    if (port.name === "bar") {
      bars.handleConnection(port);
    } else if (port.name === "popup") {
      popup.handleConnection(port);
    } else {
      pageRpc.handleConnection(port);
    }
  });

  openWelcomePageOnFirstRun();
  bars.injectScripts();

  return { actions, compose, notices, popup, triage };
}

/**
 * Offers to file the user's own messages of a conversation, which have stayed in Sent.
 * @param {import("../moves/move.js").Filing} filing
 * @param {Actions} actions
 */
function createRepliesOffer(filing, actions) {
  const replyCount = filing.omittedReplies?.length;
  if (!replyCount) {
    return undefined;
  }
  const label = getPluralText("offerReplies", replyCount);
  return { label, accept: () => actions.fileOmittedReplies(filing) };
}

/**
 * @param {import("./popup-session.js").PopupChoiceEvent} event
 * @param {Actions} actions
 * @param {Compose} compose
 */
async function applyPopupChoice({ choice, tab, headers, suggestedFolderIds }, actions, compose) {
  if (choice.type === "each") {
    await actions.openTriage(tab, { headers });
    return;
  }
  if (choice.type === "accept-tags") {
    await actions.acceptSuggestedTags(headers, { conversation: true });
    return;
  }
  const { type, target, copy, conversation } = choice;
  if (type === "file") {
    await actions.fileMessages(headers, target, { copy, conversation, suggestedFolderIds });
  } else if (type === "send") {
    await compose.sendAndFile(tab?.id ?? -1, target);
  } else if ("id" in target && !isOutcome(target.id)) {
    await goToFolder(target.id, tab);
  }
}
