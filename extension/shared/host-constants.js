// Generated from the host by `python -m harness.protocol_types`. Do not edit.

/** The version that `hello` sends. */
export const PROTOCOL_VERSION = 3;

/** A suggestion is `confident` from this probability. */
export const CONFIDENCE_THRESHOLD = 0.96;

/** Trashing or archiving is `weak` below this probability. */
export const WEAK_OUTCOME_THRESHOLD = 0.5;

/** The number of newest messages that are learned from a Trash, an archive or an Inbox. */
export const SPECIAL_FOLDER_SCAN_LIMIT = 2000;

/** The number of filings in the history. */
export const MAX_HISTORY_ENTRIES = 200;

/** The number of messages in one triage. */
export const MAX_TRIAGE_MESSAGES = 50000;

/** The default of a rule's `days`. */
export const DEFAULT_RULE_DAYS = 7;

/** The maximum of a rule's `days`. */
export const MAX_RULE_DAYS = 365;

/** A rule ignores mail that is dated this long before it was switched on. */
export const RULE_MAX_BACKDATING_DAYS = 30;

/** The default implicit-feedback policy. */
export const DEFAULT_FEEDBACK_POLICY = "ifwsif";

/** The default event count threshold. */
export const DEFAULT_FEEDBACK_THRESHOLD = 2;

/** Mail may be filed to an account of this type without a route. */
export const ALWAYS_ALLOWED_ACCOUNT_TYPE = "local";

/** The folders of these accounts are on this computer only. */
export const ON_DISK_ACCOUNT_TYPES = ["local", "pop3", "rss"];

/** The role for each of Thunderbird's flags, in order of precedence. */
export const ROLE_BY_SPECIAL_USE = /** @type {const} */ ({
  trash: "trash",
  junk: "junk",
  inbox: "inbox",
  sent: "sent",
  drafts: "unsent",
  templates: "unsent",
  outbox: "unsent",
  archives: "archive",
});

/** The names of the parent of Gmail's views, in lower case. */
export const GMAIL_ROOT_NAMES = ["[gmail]", "[google mail]"];

/** The folder policy for each role. */
export const POLICY_BY_ROLE = /** @type {const} */ ({
  filed: { role: "filed", isSuggestible: true, isSynced: true, isTagSource: true },
  inbox: { role: "inbox", isSuggestible: false, isSynced: true, isTagSource: true },
  archive: { role: "archive", isSuggestible: false, isSynced: true, isTagSource: true },
  trash: { role: "trash", isSuggestible: false, isSynced: true, isTagSource: false },
  junk: { role: "junk", isSuggestible: false, isSynced: false, isTagSource: false },
  sent: { role: "sent", isSuggestible: false, isSynced: false, isTagSource: false },
  unsent: { role: "unsent", isSuggestible: false, isSynced: false, isTagSource: false },
  "all-mail": { role: "all-mail", isSuggestible: false, isSynced: true, isTagSource: false },
  view: { role: "view", isSuggestible: false, isSynced: false, isTagSource: false },
});

/** The policy for a subfolder of a Trash. */
export const DELETED_FOLDER_POLICY = /** @type {const} */ ({
  role: "trash",
  isSuggestible: false,
  isSynced: false,
  isTagSource: false,
});
