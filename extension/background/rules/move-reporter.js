/** Tells the host, in order, how the rules' moves have ended and what everyone else has moved. */

/** @import { HostFeature } from "../host/index.js" */
/** @import { RuleDecision } from "../host/protocol.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { Move } from "../moves/move.js" */
/** @import { RuleList } from "./rule-list.js" */
import { splitIntoChunks } from "../../shared/arrays.js";
import { TaskQueue, waitForMessageLoad } from "../../shared/async.js";
import { getEnvelope } from "../mailbox/messages.js";
import { isAutomatic } from "../moves/move.js";
import { logError } from "./rule-list.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createMoveReporter>} MoveReporter
 */

const BATCH_SIZE = 200;

/** @param {{folders: FolderTree, host: HostFeature, ruleList: RuleList}} dependencies */
export function createMoveReporter({ folders, host, ruleList }) {
  const { client, connection } = host;
  const queue = new TaskQueue();
  /** @type {WeakMap<MessageHeader, string>} The host's name for each message that a rule moves. */
  const identities = new WeakMap();

  /** @param {() => Promise<unknown>} sendRequest Repeated if the connection to the host fails. */
  function enqueueRequest(sendRequest) {
    queue.add(async () => {
      await connection.runWithRetry(sendRequest).catch(logError);
      if (queue.length === 1) {
        await ruleList.refreshRules().catch(logError);
      }
    });
  }

  /**
   * @param {string} ruleId
   * @param {string[]} messageIdentities
   * @param {boolean} isFiled
   */
  function reportResult(ruleId, messageIdentities, isFiled) {
    if (messageIdentities.length > 0) {
      enqueueRequest(() => client.rules.finish({ ruleId, identities: messageIdentities, isFiled }));
    }
  }

  /** @param {{header: MessageHeader, target: string}[]} observedMoves */
  function reportObservedMoves(observedMoves) {
    if (ruleList.getCachedRules()?.length === 0) {
      return;
    }
    const nextMessageLoaded = waitForMessageLoad();
    for (const batch of splitIntoChunks(observedMoves, BATCH_SIZE)) {
      enqueueRequest(async () => {
        await nextMessageLoaded;
        await folders.getClassifiedTree();
        const moves = batch.map(({ header, target }) => ({
          envelope: getEnvelope(header),
          target,
        }));
        await client.rules.observe({ moves });
      });
    }
  }

  return {
    reportObservedMoves,
    waitUntilSent: () => queue.waitUntilEmpty(),
    isIdle: () => queue.length === 0,

    /**
     * @param {MessageHeader} header It is about to be passed to a rule's filing.
     * @param {string} identity
     */
    setIdentity: (header, identity) => identities.set(header, identity),

    /**
     * @param {string} ruleId
     * @param {string[]} messageIdentities Their moves were started, but never sent.
     */
    reportUnmoved: (ruleId, messageIdentities) => reportResult(ruleId, messageIdentities, false),

    /**
     * Reports the moves of rules that have ended with a certain result. A message that was "gone"
     * has been moved by another client, and must not be filed if it returns.
     * @param {Move[]} changedMoves
     */
    reportRuleMoves(changedMoves) {
      const ruleMoves = changedMoves.filter(isAutomatic);
      for (const [ruleId, moves] of Map.groupBy(ruleMoves, ({ filing }) => filing?.ruleId ?? "")) {
        const getIdentity = (/** @type {Move} */ { header }) => identities.get(header) ?? [];
        const confirmed = moves.filter(({ state }) => state === "confirmed");
        const refused = moves.filter(
          ({ state, failure }) => state === "refused" && failure !== "gone",
        );
        reportResult(ruleId, confirmed.flatMap(getIdentity), true);
        reportResult(ruleId, refused.flatMap(getIdentity), false);
      }
    },

    /** @param {RuleDecision[]} decisions An ignored message may have counted as a correction. */
    handleDecisions(decisions) {
      if (decisions.some(({ action }) => action === "ignore")) {
        ruleList.refreshRules().catch(logError);
      }
    },
  };
}
