/** Builds headers, groups and plans for the tests of triage. */

import { TriagePlan } from "../../extension/pages/triage/plan.js";

export const BODY = { basis: "body", hasAttachments: false, references: [], isReply: false };

let lastMessageId = 0;

export function createHeader(fields = {}) {
  const id = ++lastMessageId;
  const participants = { author: "a@x", recipients: [], ccList: [] };
  return {
    id,
    date: id,
    subject: `s${id}`,
    headerMessageId: `m${id}`,
    read: true,
    ...participants,
    ...fields,
  };
}

export function createHeaders(count, fields) {
  return Array.from({ length: count }, () => createHeader(fields));
}

/** `percents` is one number for all of `headers`, or one for each. */
export function createGroup(key, headers, { targetId, percents = [], ...fields } = {}) {
  return {
    key,
    ids: headers.map(({ id }) => id),
    target: targetId && { id: targetId, label: targetId },
    percents: Array.isArray(percents) ? percents : headers.map(() => percents),
    name: null,
    shared: { kind: key === "rest" ? "none" : "sender", text: "" },
    ...fields,
  };
}

/** Returns a plan with `groups`, in which the body of each of `headers` has been read. */
export function createPlan(headers, groups) {
  const plan = new TriagePlan();
  plan.addMessages(headers);
  plan.applyGroups(groups, new Map(headers.map(({ id }) => [id, BODY])));
  return plan;
}
