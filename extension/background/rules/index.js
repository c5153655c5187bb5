/** The rules feature: files routine mail of the Inboxes without a key press. See docs/rules.md. */

/** @import { HostFeature } from "../host/index.js" */
/** @import { OfferRuleRequest, RuleDefinition } from "../host/protocol.js" */
/** @import { Mailbox } from "../mailbox/index.js" */
/** @import { Moves } from "../moves/index.js" */
/** @import { Sync } from "../sync/index.js" */
import { getHeadersOnlyMail, readMail } from "../mailbox/messages.js";
import { createInboxItem, listPresentMessages } from "./inbox-listing.js";
import { findInboxes, watchInboxes } from "./inboxes.js";
import { createRulePreviews } from "./previews.js";
import { createRuleList } from "./rule-list.js";

/** @typedef {ReturnType<typeof createRulesFeature>} Rules */

/**
 * It must be called before the background page's first `await`. The methods that ask the host
 * reject with a `HostError` if it is unavailable, or refuses the request.
 * @param {{host: HostFeature, mailbox: Mailbox, moves: Moves, sync: Sync}} dependencies
 */
export function createRulesFeature({ host, mailbox, moves, sync }) {
  const { client } = host;
  const { folders } = mailbox;
  const ruleList = createRuleList({ host, mailbox });
  const inboxes = watchInboxes({ host, mailbox, moves, ruleList, sync });
  const previews = createRulePreviews({ client, folders });

  /** @param {Promise<unknown>} request It changes a rule. */
  async function applyChange(request) {
    await request;
    await ruleList.refreshRules();
    inboxes.resetDecisions();
  }

  return {
    onChanged: ruleList.onChanged,
    onPaused: ruleList.onPaused,
    onFilingSettled: inboxes.onFilingSettled,
    isIdle: inboxes.isIdle,
    listRules: ruleList.refreshRules,
    previewRule: previews.previewRule,
    findInboxMessages: previews.findInboxMessages,
    declineOffer: client.rules.decline,

    /**
     * Creates or replaces a rule, and switches it on. It leaves the Inboxes' present mail alone.
     * @param {RuleDefinition} rule
     * @param {string} [ruleId] By default, a new one.
     */
    async saveRule(rule, ruleId = crypto.randomUUID()) {
      for (const { id } of findInboxes(await folders.getClassifiedTree(), rule.accounts)) {
        for await (const headers of listPresentMessages(id)) {
          await client.rules.register({ items: headers.map(createInboxItem) });
        }
      }
      await applyChange(client.rules.save({ ruleId, rule }));
      return ruleId;
    },

    /** @param {string} ruleId */
    pauseRule: (ruleId) => applyChange(client.rules.pause({ ruleId })),
    /** @param {string} ruleId */
    removeRule: (ruleId) => applyChange(client.rules.remove({ ruleId })),

    /**
     * Returns a rule that files mail like `header`, with its record, or undefined if there is none.
     * @param {messenger.messages.MessageHeader} header
     * @param {Pick<OfferRuleRequest, "account" | "target" | "kind" | "isUnsolicited">} fields
     */
    async getOffer(header, fields) {
      await folders.getClassifiedTree();
      let reply = await client.rules.offer({ ...fields, mail: getHeadersOnlyMail(header) });
      if (reply.needsBody) {
        reply = await client.rules.offer({ ...fields, mail: await readMail(header), final: true });
      }
      return reply.offer ?? undefined;
    },
  };
}
