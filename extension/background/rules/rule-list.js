/** Caches the host's rules, keeps their targets current, and reports a rule that pauses itself. */

/** @import { HostFeature } from "../host/index.js" */
/** @import { RuleDescription } from "../host/protocol.js" */
/** @import { Mailbox } from "../mailbox/index.js" */
import { Emitter } from "../../shared/emitter.js";
import { isConnectionError } from "../host/port.js";

/** @typedef {ReturnType<typeof createRuleList>} RuleList */

/** On IMAP, one rename causes several changes of the folder tree. They end within this time. */
const TARGET_CHECK_DELAY_MS = 2_000;

/** @param {{host: HostFeature, mailbox: Pick<Mailbox, "events" | "folders">}} dependencies */
export function createRuleList({ host, mailbox }) {
  const { client, connection, outbox } = host;
  const onChanged = new Emitter();
  /** @type {Emitter<RuleDescription>} The host has paused this rule without being asked. */
  const onPaused = new Emitter();
  /** @type {RuleDescription[] | undefined} Undefined until the host has first replied. */
  let cachedRules;
  let targetCheckTimer = 0;

  /** Reads the rules from the host. Rejects with a `HostError` if it is unavailable. */
  async function refreshRules() {
    const { rules } = await client.rules.list();
    const previousRules = cachedRules;
    cachedRules = rules;
    if (JSON.stringify(rules) !== JSON.stringify(previousRules)) {
      onChanged.emit();
    }
    for (const rule of rules) {
      const wasOn = previousRules?.some(({ id, pauseReason }) => id === rule.id && !pauseReason);
      if (wasOn && rule.pauseReason && rule.pauseReason !== "user") {
        onPaused.emit(rule);
      }
    }
    return rules;
  }

  async function checkTargets() {
    if (cachedRules?.some(({ pauseReason }) => !pauseReason)) {
      // The host must have each rename, and the folder tree that resulted from it.
      await outbox.waitUntilEmpty();
      await mailbox.folders.getClassifiedTree();
      await client.rules.checkTargets();
      await refreshRules();
    }
  }

  function scheduleTargetCheck() {
    clearTimeout(targetCheckTimer);
    targetCheckTimer = setTimeout(() => checkTargets().catch(logError), TARGET_CHECK_DELAY_MS);
  }

  connection.onChanged.addListener(() => {
    if (connection.state.code === "ready") {
      refreshRules().then(scheduleTargetCheck, logError);
    }
  });
  mailbox.folders.onChanged.addListener(scheduleTargetCheck);
  mailbox.events.onFolderRenamed.addListener(async (rename) => {
    if (cachedRules?.length !== 0) {
      await client.rules.renameFolder(rename);
      await refreshRules().catch(logError);
    }
  });

  return {
    onChanged,
    onPaused,
    refreshRules,
    /** Returns undefined until the host has first replied. */
    getCachedRules: () => cachedRules,
  };
}

/**
 * Logs `error`, unless it only means that the host is unavailable.
 * @param {unknown} error
 */
export function logError(error) {
  if (!isConnectionError(error)) {
    console.error(error);
  }
}
