/**
 * Serves the add-on's pages: methods that they call, and events to which they subscribe.
 * pages/components/rpc.js is the client.
 */

import { formatStatus } from "../suggestions/texts.js";
import { SUGGESTION_TIMEOUT_MS } from "./fallback.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createMethods>} RpcMethods
 *
 * @typedef {object} RpcEvents The payload of each event. A page subscribes to one by opening a port
 *   with the event's name.
 * @property {ReturnType<typeof getSyncStatus>} syncStatus Also sent on subscription.
 * @property {number[]} messagesRemoved The ids of messages that were moved or deleted.
 * @property {Parameters<Dependencies["moves"]["onRestored"]["emit"]>[0]} messagesRestored By undo.
 * @property {MessageHeader} messageUpdated
 * @property {null} historyChanged
 * @property {null} rulesChanged
 * @property {import("./notices.js").Notice | null} noticeChanged
 *
 * @typedef {object} Dependencies
 * @property {import("../actions.js").Actions} actions
 * @property {import("../feedback/index.js").Feedback} feedback
 * @property {import("./history.js").HistoryUi} historyUi
 * @property {import("../host/index.js").HostFeature} host
 * @property {import("../mailbox/index.js").Mailbox} mailbox
 * @property {import("../moves/index.js").Moves} moves
 * @property {import("./notices.js").Notices} notices
 * @property {import("../rules/index.js").Rules} rules
 * @property {import("./rules.js").RulesUi} rulesUi
 * @property {import("../suggestions/index.js").Suggestions} suggestions
 * @property {import("../sync/index.js").Sync} sync
 * @property {import("./triage.js").TriageService} triage
 */

/** @param {Dependencies} dependencies */
export function createPageRpcServer(dependencies) {
  const { host, mailbox, moves, notices, rules, sync } = dependencies;
  const methods = createMethods(dependencies);
  /** @type {Set<messenger.runtime.Port>} */
  const subscribers = new Set();

  /**
   * @template {keyof RpcEvents} Name
   * @param {Name} eventName
   * @param {RpcEvents[Name]} payload
   */
  function publishEvent(eventName, payload) {
    for (const port of subscribers) {
      if (port.name === eventName) {
        port.postMessage({ payload });
      }
    }
  }

  const publishSyncStatus = () => publishEvent("syncStatus", getSyncStatus(dependencies));
  host.connection.onChanged.addListener(publishSyncStatus);
  sync.onStatusChanged.addListener(publishSyncStatus);
  mailbox.events.onDeparted.addListener((ids) => publishEvent("messagesRemoved", ids));
  mailbox.events.onUpdated.addListener(({ header }) => publishEvent("messageUpdated", header));
  moves.onRestored.addListener((restored) => publishEvent("messagesRestored", restored));
  moves.history.onChanged.addListener(() => publishEvent("historyChanged", null));
  rules.onChanged.addListener(() => publishEvent("rulesChanged", null));
  host.connection.onChanged.addListener(() => publishEvent("rulesChanged", null));
  notices.onChanged.addListener((notice) => publishEvent("noticeChanged", notice));

  messenger.runtime.onMessage.addListener(async ({ method, args }) => {
    const handler = /** @type {Function} */ (methods[/** @type {keyof RpcMethods} */ (method)]);
    return handler(...args);
  });

  return {
    /** @param {messenger.runtime.Port} port Its name is a key of `RpcEvents`. */
    handleConnection(port) {
      subscribers.add(port);
      port.onDisconnect.addListener(() => subscribers.delete(port));
      if (port.name === "syncStatus") {
        port.postMessage({ payload: getSyncStatus(dependencies) });
      }
    },
  };
}

/** @param {Dependencies} dependencies */
function createMethods({
  actions,
  feedback,
  historyUi,
  host,
  mailbox,
  rulesUi,
  suggestions,
  triage,
}) {
  return {
    ...actions,
    ...rulesUi.rpcMethods,
    ...triage.rpcMethods,
    ...historyUi.rpcMethods,
    getPickerFolders: suggestions.getPickerFolders,
    getReasons: suggestions.getReasons,
    getStatistics: feedback.statistics.getSummary,
    clearRoute: host.client.clearRoute,

    /** @param {MessageHeader} header */
    getChips: (header) => feedback.chips.getChips(header, { timeoutMs: SUGGESTION_TIMEOUT_MS }),

    async listFolders() {
      const tree = await mailbox.folders.getTree();
      return [...tree.values()];
    },

    /** @param {string} folderId */
    async getFolderLabel(folderId) {
      const labels = await suggestions.getFolderLabels();
      return labels.get(folderId);
    },

    async listRoutes() {
      const { routes } = await host.client.listRoutes();
      return routes;
    },
  };
}

/**
 * Returns the scan's progress, and the `problem` that prevents learning, if there is one.
 * @param {Pick<Dependencies, "host" | "sync">} dependencies
 */
function getSyncStatus({ host, sync }) {
  const { code, rebuilt } = host.connection.state;
  return {
    ...sync.getStatus(),
    rebuilt,
    problem: code === "ready" ? null : formatStatus(code),
  };
}
