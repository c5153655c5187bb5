/** The rules in the user interface: offers in "Why?" and in notices, and the rules page's methods. */

/** @import { RuleDefinition, RuleOffer } from "../host/protocol.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { Filing } from "../moves/move.js" */
/** @import { Rules } from "../rules/index.js" */
/** @import { Suggestions } from "../suggestions/index.js" */
/** @import { Sync } from "../sync/index.js" */
/** @import { BarController } from "./bar-controller.js" */
/** @import { Notices, Offer } from "./notices.js" */
import { waitForMessageLoad } from "../../shared/async.js";
import { getText } from "../../shared/i18n.js";
import {
  formatCondition,
  formatPauseReason,
  formatRecord,
  formatTiming,
} from "../../shared/rule-text.js";
import { HostError, isConnectionError } from "../host/port.js";
import { findInboxes } from "../rules/inboxes.js";
import { logError } from "../rules/rule-list.js";
import { formatStatus } from "../suggestions/texts.js";
import { formatFailure } from "./notice-text.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createRulesUi>} RulesUi
 *
 * @typedef {object} LabelledOffer
 * @property {string} label The text of the button that accepts it.
 * @property {string} record The sentence that states its record.
 * @property {RuleOffer} offer
 */

/** The error codes that have a text of their own. */
const INPUT_ERROR_CODES = new Set([
  "bad-list",
  "bad-sender",
  "bad-target",
  "duplicate-rule",
  "no-account",
  "other-server",
  "too-many-rules",
]);
/** A rule retries its move after these, and the user has nothing to fix. */
const TRANSIENT_FAILURES = new Set(["gone", "offline", "unconfirmed", "unreachable"]);

/**
 * @param {object} dependencies
 * @param {Pick<BarController, "addReasonLink">} dependencies.bars
 * @param {FolderTree} dependencies.folders
 * @param {Notices} dependencies.notices
 * @param {Rules} dependencies.rules
 * @param {Pick<Suggestions, "getFolderLabels">} dependencies.suggestions
 * @param {Pick<Sync, "waitUntilChangesApplied">} dependencies.sync
 * @param {(tab: undefined, options: {headers: MessageHeader[]}) => Promise<unknown>}
 *   dependencies.openTriage
 */
export function createRulesUi({ bars, folders, notices, rules, suggestions, sync, openTriage }) {
  /** @type {WeakMap<Filing, Promise<LabelledOffer | undefined>>} */
  const offersByFiling = new WeakMap();
  /** @type {Set<string>} Each failure of a rule is reported once in a session. */
  const reportedFailureKeys = new Set();
  /** @type {{id?: string, rule: RuleDefinition} | undefined} */
  let latestDraft;

  /** @param {string} target A folder that is gone is labelled with the last part of its id. */
  async function getTargetLabel(target) {
    if (target === "" || target === "archive") {
      return getText(target ? "outcome_archive" : "ruleAnyFolder");
    }
    const labels = await suggestions.getFolderLabels();
    return labels.get(target)?.label ?? target.slice(target.lastIndexOf("/") + 1);
  }

  /** @param {RuleDefinition} rule */
  async function getRuleLabel(rule) {
    return `${formatCondition(rule)} → ${await getTargetLabel(rule.target)}`;
  }

  async function listLabelledRules() {
    const list = await rules.listRules();
    return Promise.all(list.map(async (rule) => ({ ...rule, label: await getRuleLabel(rule) })));
  }

  /** @param {{ruleId?: string, draft?: RuleDefinition}} [options] What the page's editor opens. */
  async function openRules({ ruleId, draft } = {}) {
    // Thunderbird saves the URL of a tab with the session, so it must not contain an address.
    const draftId = draft && crypto.randomUUID();
    latestDraft = draft && { id: draftId, rule: draft };
    const query = draftId ? `?draft=${draftId}` : ruleId ? `?rule=${ruleId}` : "";
    await messenger.tabs.create({ url: `/pages/rules/rules.html${query}` });
  }

  /**
   * @param {MessageHeader} header
   * @param {string} target
   * @param {{kind?: RuleDefinition["kind"], account?: string, isUnsolicited?: boolean}} [options]
   * @returns {Promise<LabelledOffer | undefined>}
   */
  async function getOffer(header, target, options = {}) {
    const { account = header.folder?.accountId ?? "" } = options;
    if (findInboxes(await folders.getTree(), [account]).length === 0) {
      return undefined;
    }
    const offer = await rules.getOffer(header, { ...options, account, target }).catch(logError);
    if (!offer) {
      return undefined;
    }
    const { rule, record, existingRuleId } = offer;
    const proposal = getText(`ruleOffer_${rule.kind}`, await getTargetLabel(target), rule.value);
    const label = record.elsewhere.length > 0 ? `${proposal}…` : proposal;
    return {
      label: existingRuleId ? getText("ruleOfferEdit") : label,
      record: formatRecord(record),
      offer,
    };
  }

  /**
   * Switches the rule on if its record, which was on screen, is clean. Otherwise opens its preview.
   * @param {LabelledOffer} labelledOffer
   */
  async function acceptOffer({ offer: { rule, record, existingRuleId } }) {
    if (existingRuleId || record.elsewhere.length > 0) {
      await openRules(existingRuleId ? { ruleId: existingRuleId } : { draft: rule });
      return undefined;
    }
    const { result: ruleId, problem } = await catchProblem(rules.saveRule(rule));
    if (problem !== undefined) {
      return notices.show(problem, { isProblem: true });
    }
    /** @type {Offer[]} */
    const offers = [
      { id: "edit-rule", label: getText("ruleOfferEdit"), accept: () => openRules({ ruleId }) },
    ];
    const headers = await rules.findInboxMessages(rule).catch(() => []);
    if (headers.length > 0) {
      const label = getText("ruleTriage", headers.length);
      offers.unshift({
        id: "triage-rule",
        label,
        accept: () => openTriage(undefined, { headers }),
      });
    }
    const text = getText("ruleIsOn", await getRuleLabel(rule), formatTiming(rule));
    return notices.show(text, { offers });
  }

  /**
   * Returns the offer for a filing of one sender's mail from an Inbox to one folder.
   * @param {Filing} filing
   */
  async function findOfferForFiling({ moves, isCopy }) {
    const [{ header, targetHeader, from, to }] = moves;
    const isUniform = moves.every(
      (move) => move.header.author === header.author && move.to.id === to.id,
    );
    const tree = await folders.getTree();
    const role = tree.get(to.id)?.role;
    if (isCopy || !isUniform || tree.get(from.id)?.role !== "inbox" || role === "trash") {
      return undefined;
    }
    await waitForMessageLoad();
    await sync.waitUntilChangesApplied();
    const target = role === "archive" || role === "all-mail" ? "archive" : to.id;
    const options = { account: from.accountId, isUnsolicited: true };
    return getOffer(targetHeader ?? header, target, options);
  }

  /** @param {Filing} filing */
  function getOfferForFiling(filing) {
    const offer = offersByFiling.get(filing) ?? findOfferForFiling(filing);
    offersByFiling.set(filing, offer);
    return offer;
  }

  /**
   * @param {string} ruleId
   * @param {string} problem
   */
  async function showRuleProblem(ruleId, problem) {
    const rule = (await listLabelledRules()).find(({ id }) => id === ruleId);
    if (rule) {
      const label = getText("ruleOfferEdit");
      const offers = [{ id: "edit-rule", label, accept: () => openRules({ ruleId }) }];
      notices.show(getText("ruleProblem", rule.label, problem), { isProblem: true, offers });
    }
  }

  /** @param {Filing} filing A rule's. */
  async function reportFailure(filing) {
    const { ruleId = "", moves } = filing;
    const failedMove = moves.find(
      ({ failure, warnings }) =>
        failure && (!TRANSIENT_FAILURES.has(failure) || warnings.includes("needs-restart")),
    );
    const key = `${ruleId} ${failedMove?.failure}`;
    if (failedMove && !reportedFailureKeys.has(key)) {
      reportedFailureKeys.add(key);
      await showRuleProblem(ruleId, (await notices.describeFiling(filing)).text).catch(logError);
    }
  }

  bars.addReasonLink({
    id: "make-rule",
    async getLabel(header, folderId) {
      const offer = await getOffer(header, folderId);
      const { agreedCount = 0, matchedCount = 0 } = offer?.offer.record ?? {};
      return offer && 2 * agreedCount > matchedCount ? formatOffer(offer) : undefined;
    },
    async open(header, folderId) {
      const offer = await getOffer(header, folderId);
      await (offer ? acceptOffer(offer) : openRules());
    },
  });
  notices.addOfferProvider("make-rule", async (filing) => {
    const offer = await getOfferForFiling(filing);
    return offer && { label: formatOffer(offer), accept: () => acceptOffer(offer) };
  });
  notices.addOfferProvider("decline-rule", async (filing) => {
    const { rule } = (await getOfferForFiling(filing))?.offer ?? {};
    if (!rule || rule.kind === "sure") {
      return undefined;
    }
    const condition = { kind: rule.kind, value: rule.value };
    async function declineOffer() {
      notices.removeOffer("make-rule");
      await rules.declineOffer(condition).catch(logError);
    }
    return { label: getText("ruleOfferDecline"), accept: declineOffer };
  });
  rules.onFilingSettled.addListener(reportFailure);
  rules.onPaused.addListener(({ id, pauseReason }) => {
    showRuleProblem(id, formatPauseReason(pauseReason ?? "user")).catch(logError);
  });

  return {
    openRules,

    /** The methods that the pages call. */
    rpcMethods: {
      openRules,
      acceptRuleOffer: acceptOffer,
      listRules: () => catchProblem(listLabelledRules()),
      /** @param {RuleDefinition} rule */
      previewRule: (rule) => catchProblem(rules.previewRule(rule)),
      /** @param {RuleDefinition} rule */
      findRuleInboxMessages: (rule) => catchProblem(rules.findInboxMessages(rule)),
      /** @param {Parameters<Rules["saveRule"]>} args */
      saveRule: (...args) => catchProblem(rules.saveRule(...args)),
      /** @param {string} ruleId */
      pauseRule: (ruleId) => catchProblem(rules.pauseRule(ruleId)),
      /** @param {string} ruleId */
      removeRule: (ruleId) => catchProblem(rules.removeRule(ruleId)),

      /** @param {string} draftId After a restart, a restored tab has no draft. */
      getRuleDraft: (draftId) => (latestDraft?.id === draftId ? latestDraft.rule : undefined),

      /**
       * @param {MessageHeader} header
       * @param {string} target
       * @param {RuleDefinition["kind"]} [kind]
       */
      getRuleOffer: (header, target, kind) => getOffer(header, target, { kind }),

      /** @returns {Promise<Record<string, string>>} By rule id. Empty without a host. */
      async getRuleLabels() {
        const { result = [] } = await catchProblem(listLabelledRules());
        return Object.fromEntries(result.map(({ id, label }) => [id, label]));
      },

      /** Returns a sentence for each rule that has paused itself, unless the notice says it. */
      async listRuleProblems() {
        const { result = [] } = await catchProblem(listLabelledRules());
        const problems = result.flatMap(({ label, pauseReason }) =>
          pauseReason && pauseReason !== "user"
            ? getText("ruleProblem", label, formatPauseReason(pauseReason))
            : [],
        );
        return problems.filter((text) => text !== notices.getCurrent()?.text);
      },
    },
  };
}

/** @param {LabelledOffer} offer */
function formatOffer({ label, record, offer }) {
  return offer.existingRuleId ? label : `${label} (${record})`;
}

/**
 * Resolves with the result of a request to the host, or with the text of its error.
 * @template T
 * @param {Promise<T>} request
 * @returns {Promise<{result?: T, problem?: string}>}
 */
async function catchProblem(request) {
  try {
    return { result: await request };
  } catch (error) {
    if (isConnectionError(error)) {
      return { problem: formatStatus(error.code).text };
    }
    if (error instanceof HostError && INPUT_ERROR_CODES.has(error.code)) {
      return { problem: getText(`ruleError_${error.code.replaceAll("-", "_")}`) };
    }
    console.error(error);
    return { problem: formatFailure("failed") };
  }
}
