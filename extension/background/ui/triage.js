/** The background's part of triage: opens the page, and connects it to the host. */

import { withTimeout } from "../../shared/async.js";
import { getPluralText } from "../../shared/i18n.js";
import { LruCache } from "../../shared/lru-cache.js";
import { collectMessages } from "../../shared/message-pages.js";
import { getDisplayedPercent } from "../../shared/units.js";
import { parseThreadingFields } from "../mailbox/header-fields.js";
import { getEnvelope, getHeadersOnlyMail } from "../mailbox/messages.js";
import { getPreview } from "../mailbox/preview.js";
import { getSource } from "../suggestions/cache.js";
import { createOutcomeLabel } from "../suggestions/folder-labels.js";
import { listVirtualFolders } from "../suggestions/virtual-folders.js";

/**
 * @import { ThreadingFields } from "../../shared/conversations.js"
 * @import { HostClient } from "../host/client.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { FolderLabel } from "../suggestions/folder-labels.js"
 * @import { Suggestions } from "../suggestions/index.js"
 * @import { Prediction } from "../suggestions/view-model.js"
 */

/** Matches an attachment, or any application/* part except a signature or an encrypted body. */
const ATTACHMENT_PATTERN =
  /^content-disposition[ \t]*:\s*attachment|^content-type[ \t]*:\s*application\/(?!(x-)?(pgp|pkcs7))/im;
const MAX_STORED_SELECTIONS = 8;
const TRAINING_TIMEOUT_MS = 30_000;
const RANKED_FOLDER_COUNT = 3;
/** Misfiled messages share a heading only if their percentages lie in one band of this width. */
const PERCENT_BAND_WIDTH = 25;

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createTriage>} TriageService
 * @typedef {ReturnType<HostClient["createTriageSession"]>} TriageSession
 * @typedef {Awaited<ReturnType<TriageSession["group"]>>[number]} HostGroup
 *
 * @typedef {object} BodyFields
 * @property {"body" | "unreadable" | "large"} basis What the host has of the message. Except for
 *   "body", it has only the headers, for the reason named.
 * @property {boolean} hasAttachments
 * @typedef {BodyFields & ThreadingFields} BodySummary
 *
 * @typedef {object} LabeledGroup
 * @property {string} key It is unique, and stays the same while the group persists.
 * @property {number[]} ids
 * @property {FolderLabel} [target] A folder, or the outcome "trash" or "archive".
 * @property {number[]} percents The probability of `target` for each id, or empty.
 * @property {string | null} name The proposed name of a new folder.
 * @property {{kind: HostGroup["shared"]["kind"] | "misfiled", text: string}} shared What the
 *   messages have in common. For "misfiled", it is their present folder.
 *
 * @typedef {object} GroupsReply
 * @property {LabeledGroup[]} groups
 * @property {MessageHeader[]} [headers] Those of the messages that the page has not listed itself.
 *
 * @typedef {{statusText: string}} HostFailure
 */

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {import("../reorganize/index.js").Reorganizer} dependencies.reorganizer
 * @param {Suggestions} dependencies.suggestions
 * @param {{waitUntilChangesApplied: () => Promise<unknown>}} dependencies.sync
 */
export function createTriage({ client, folders, reorganizer, suggestions, sync }) {
  /** @type {LruCache<string, MessageHeader[]>} By the id in the page's URL. */
  const selections = new LruCache(MAX_STORED_SELECTIONS);
  /** @type {Map<number, {session: TriageSession, reads: AbortController}>} By tab id. */
  const tabStates = new Map();

  /**
   * Opens triage on `headers`, or else on what `tab` lists, or else on all Inboxes.
   * @param {messenger.tabs.Tab} [tab]
   * @param {{headers?: MessageHeader[]}} [options]
   */
  async function open(tab, { headers = [] } = {}) {
    const mailTab = tab?.type === "mail" ? await messenger.mailTabs.get(tab.id ?? -1) : undefined;
    const folderId = mailTab?.displayedFolder?.id;
    // The results of a global search are in no folder.
    const needsListing = headers.length === 0 && mailTab !== undefined && folderId === undefined;
    const chosenHeaders = needsListing
      ? await collectMessages(messenger.mailTabs.getListedMessages(tab?.id)).catch(() => [])
      : headers;
    const fileableHeaders = chosenHeaders.filter(({ folder }) => folder);
    const parameters = new URLSearchParams();
    if (fileableHeaders.length) {
      const selectionId = crypto.randomUUID();
      selections.set(selectionId, fileableHeaders);
      parameters.set("selection", selectionId);
    } else {
      parameters.set("folder", folderId ?? "");
    }
    await messenger.tabs.create({ url: `/pages/triage/triage.html?${parameters}` });
  }

  /** @param {number} tabId */
  function getTabState(tabId) {
    const tabState = tabStates.get(tabId);
    if (!tabState) {
      throw new Error(`Tab ${tabId} has no triage session`);
    }
    return tabState;
  }

  /** @param {number} tabId */
  function closeSession(tabId) {
    tabStates.get(tabId)?.reads.abort();
    tabStates.get(tabId)?.session.close();
    tabStates.delete(tabId);
  }

  /**
   * @template Reply
   * @param {() => Promise<Reply>} request It rejects if the host is unavailable.
   * @returns {Promise<Reply | HostFailure>}
   */
  async function describeFailure(request) {
    try {
      await folders.getClassifiedTree();
      return await request();
    } catch {
      return { statusText: suggestions.getFailureStatus().text };
    }
  }

  /**
   * @param {number} tabId
   * @returns {Promise<GroupsReply>}
   */
  async function groupMessages(tabId) {
    const hostGroups = await getTabState(tabId).session.group();
    const labels = await suggestions.getFolderLabels();
    const groups = hostGroups.map(({ key, ids, percents, name, shared, target: targetId }) => {
      const target =
        targetId === "trash" || targetId === "archive"
          ? createOutcomeLabel(targetId)
          : labels.get(targetId ?? "");
      return { key, ids, target, percents: target ? percents : [], name, shared };
    });
    return { groups };
  }

  /**
   * @param {string} [folderId] By default, all filed folders.
   * @returns {Promise<GroupsReply>}
   */
  async function groupMisfiledMessages(folderId) {
    const entries = await reorganizer.findMisfiled(folderId);
    const labels = await suggestions.getFolderLabels();
    const entriesByKey = Map.groupBy(entries, ({ header, target, percent }) =>
      [header.folder?.id, target, Math.floor(percent / PERCENT_BAND_WIDTH)].join("\n"),
    );
    /** @type {LabeledGroup[]} */
    const groups = Array.from(entriesByKey, ([key, members]) => ({
      key,
      ids: members.map(({ header }) => header.id),
      target: labels.get(members[0].target),
      percents: members.map(({ percent }) => percent),
      name: null,
      shared: {
        kind: "misfiled",
        text: labels.get(members[0].header.folder?.id ?? "")?.label ?? "",
      },
    }));
    return { groups, headers: entries.map(({ header }) => header) };
  }

  /**
   * Sends the bodies to the host, whose sessions use them from their next grouping on.
   * @param {number} tabId
   * @param {MessageHeader[]} headers
   * @returns {Promise<{bodies: BodySummary[]}>}
   */
  async function readBodies(tabId, headers) {
    const { signal } = getTabState(tabId).reads;
    const predictions = await suggestions.predictEach(headers, { readBodies: true, signal });
    return {
      bodies: predictions.map((prediction, index) => ({
        basis: getPredictionBasis(prediction, headers[index]),
        hasAttachments: ATTACHMENT_PATTERN.test(prediction.mail.raw ?? ""),
        ...parseThreadingFields(prediction.mail.raw),
      })),
    };
  }

  /**
   * Returns the most probable folders for `headers` together. Several messages are not downloaded.
   * @param {MessageHeader[]} headers
   */
  async function rankFolders(headers) {
    const reply = await describeFailure(() =>
      headers.length === 1
        ? suggestions.suggestForSelection(headers)
        : client.suggestForSelection({
            ...getSource(headers),
            mails: headers.map(getHeadersOnlyMail),
            count: RANKED_FOLDER_COUNT,
          }),
    );
    const labels = await suggestions.getFolderLabels();
    return ("statusText" in reply ? [] : reply.suggestions).flatMap(({ folder, probability }) => {
      const label = labels.get(folder);
      const percent = getDisplayedPercent(probability);
      return label ? { folder: label, percent } : [];
    });
  }

  /**
   * Records that `headers` belong in their present folders, or takes that back.
   * @param {MessageHeader[]} headers
   * @param {boolean} isConfirmed
   */
  async function confirmFolder(headers, isConfirmed) {
    const failure = await describeFailure(() => reorganizer.confirmFolder(headers, isConfirmed));
    const text = getPluralText(isConfirmed ? "triageKept" : "triageListedAgain", headers.length);
    return failure ? { text: failure.statusText, isProblem: true } : { text, isProblem: false };
  }

  messenger.tabs.onRemoved.addListener(closeSession);

  return {
    open,

    /** The methods that the triage page calls. */
    rpcMethods: {
      confirmFolder,
      getPreview,
      rankFolders,

      /** @param {number} tabId Its previous session is closed. */
      openTriageSession(tabId) {
        closeSession(tabId);
        tabStates.set(tabId, {
          session: client.createTriageSession(),
          reads: new AbortController(),
        });
      },

      /**
       * @param {number} tabId
       * @param {MessageHeader[]} headers
       */
      addTriageMessages(tabId, headers) {
        getTabState(tabId).session.add(
          headers.map((header) => ({
            id: header.id,
            account: header.folder?.accountId ?? "",
            folder: header.folder?.id ?? "",
            envelope: getEnvelope(header),
          })),
        );
      },

      /**
       * @param {number} tabId
       * @param {number[]} messageIds
       */
      removeTriageMessages: (tabId, messageIds) => getTabState(tabId).session.remove(messageIds),

      /** @param {number} tabId */
      groupTriageMessages: (tabId) => describeFailure(() => groupMessages(tabId)),

      /** @param {string} [folderId] */
      groupMisfiledMessages: (folderId) => describeFailure(() => groupMisfiledMessages(folderId)),

      /**
       * @param {number} tabId
       * @param {MessageHeader[]} headers
       */
      readTriageBodies: (tabId, headers) => describeFailure(() => readBodies(tabId, headers)),

      /** @param {number} tabId */
      cancelTriageReads(tabId) {
        const tabState = tabStates.get(tabId);
        if (tabState) {
          tabState.reads.abort();
          tabState.reads = new AbortController();
        }
      },

      /** @param {string} selectionId After a restart, a restored tab's selection is empty. */
      getTriageSelection: (selectionId) => selections.get(selectionId) ?? [],

      listVirtualFolders: async () => listVirtualFolders(await suggestions.getFolderLabels()),

      /** Resolves when the model has learned the moves so far, or after a timeout. */
      async waitForTraining() {
        await withTimeout(TRAINING_TIMEOUT_MS, sync.waitUntilChangesApplied()).catch(() => {});
      },
    },
  };
}

/**
 * @param {Prediction} prediction For a message whose body was requested.
 * @param {MessageHeader} header
 * @returns {BodySummary["basis"]}
 */
function getPredictionBasis({ isBodyMissing, isLarge }, { headersOnly }) {
  if (isBodyMissing || headersOnly) {
    return "unreadable";
  }
  return isLarge ? "large" : "body";
}
