import assert from "node:assert/strict";
import { test } from "node:test";

import { getCommand } from "../../extension/pages/triage/keymap.js";
import { MIN_PERCENT_BY_LEVEL } from "../../extension/pages/triage/plan.js";
import { CONFIDENCE_THRESHOLD } from "../../extension/shared/host-constants.js";
import { BODY, createGroup, createHeader, createHeaders, createPlan } from "./triage-data.js";

const getItems = (plan) => [...plan.items.values()];
const getChecks = (plan) => getItems(plan).map(({ isChecked }) => isChecked);
const getMarks = (plan) => getItems(plan).map(({ isMarked }) => isMarked);

/** Returns a plan with one group, in which each percentage belongs to one message. */
function createOneGroupPlan(percents, targetId = "a", headers = createHeaders(percents.length)) {
  return createPlan(headers, [createGroup("group", headers, { targetId, percents })]);
}

test("the default level is the host's confidence threshold", () => {
  assert.equal(MIN_PERCENT_BY_LEVEL.sure / 100, CONFIDENCE_THRESHOLD);
});

test("each level checks exactly the rows that display at least its percentage", () => {
  const plan = createOneGroupPlan([...Array(100).keys()]);
  for (const minPercent of Object.values(MIN_PERCENT_BY_LEVEL)) {
    plan.setRule({ minPercent, includesUnread: false });
    const expectedChecks = getItems(plan).map(({ percent }) => percent >= minPercent);
    assert.deepEqual(getChecks(plan), expectedChecks);
  }
});

test("a row is checked automatically only if its body was read, and never for deletion", () => {
  const headers = createHeaders(4);
  const plan = createPlan(headers, []);
  const groups = [
    createGroup("a", headers.slice(0, 3), { targetId: "a", percents: 99 }),
    createGroup("trash", headers.slice(3), { targetId: "trash", percents: 99 }),
  ];
  const bodies = [BODY, undefined, { ...BODY, basis: "large" }, BODY];
  plan.applyGroups(groups, new Map(headers.map(({ id }, index) => [id, bodies[index]])));
  assert.deepEqual(getChecks(plan), [true, false, false, false]);
});

test("marking all rows checks neither a weak guess nor a deletion", () => {
  const headers = createHeaders(4);
  const plan = createPlan(headers, [
    createGroup("a", headers.slice(0, 3), { targetId: "a", percents: [85, 40, 6] }),
    createGroup("trash", headers.slice(3), { targetId: "trash", percents: 99 }),
  ]);
  plan.markRange(getItems(plan));
  assert.deepEqual(getChecks(plan), [true, false, false, false]);
  assert.deepEqual(getMarks(plan), [true, true, true, true]);
  plan.toggleMarks([getItems(plan)[1]]);
  assert.deepEqual(getMarks(plan), [true, false, true, true]);
});

test("neither regrouping nor a new rule overrides the user's checkboxes", () => {
  const plan = createOneGroupPlan([50, 99]);
  const headers = getItems(plan).map(({ header }) => header);
  for (const item of getItems(plan)) {
    plan.toggleChecks([item]);
  }
  plan.applyGroups([createGroup("new", headers, { targetId: "a", percents: 99 })], new Map());
  plan.setRule({ minPercent: 75, includesUnread: true });
  assert.deepEqual(getChecks(plan), [true, false]);
});

test("a checkbox does not accept a target that regrouping assigns later", () => {
  const plan = createOneGroupPlan([50]);
  const [item] = getItems(plan);
  plan.toggleChecks([item]);
  plan.applyGroups([createGroup("b", [item.header], { targetId: "b", percents: 50 })], new Map());
  assert.deepEqual([item.isChecked, item.isMarked], [false, true]);
});

test("edits are undone in reverse order, and clearing the marks keeps the automatic checks", () => {
  const plan = createOneGroupPlan([99, 80]);
  plan.markRange(getItems(plan));
  plan.clearMarks();
  assert.deepEqual(
    [getChecks(plan), getMarks(plan)],
    [
      [true, false],
      [false, false],
    ],
  );
  assert.ok(plan.undoEdit());
  assert.deepEqual(
    [getChecks(plan), getMarks(plan)],
    [
      [true, true],
      [true, true],
    ],
  );
  assert.ok(plan.undoEdit());
  assert.ok(!plan.undoEdit());
});

test("a starred message is checked for deletion only on its own", () => {
  const plan = createOneGroupPlan([90, 90], "trash", [
    createHeader(),
    createHeader({ flagged: true }),
  ]);
  plan.toggleChecks(getItems(plan));
  assert.deepEqual(getChecks(plan), [true, false]);
  plan.toggleChecks(getItems(plan).slice(1));
  assert.deepEqual(getChecks(plan), [true, true]);
});

test("starring a message revokes the user's checkbox for its deletion", () => {
  const plan = createOneGroupPlan([90], "trash");
  const [item] = getItems(plan);
  plan.toggleChecks([item]);
  plan.updateHeader({ ...item.header, flagged: true });
  assert.deepEqual(getChecks(plan), [false]);
});

test("starring a message unchecks it, and reading one does not check it", () => {
  const headers = [createHeader(), createHeader({ read: false })];
  const plan = createOneGroupPlan([99, 99], "a", headers);
  assert.deepEqual(getChecks(plan), [true, false]);
  plan.updateHeader({ ...headers[0], flagged: true });
  plan.updateHeader({ ...headers[1], read: true });
  assert.deepEqual(getChecks(plan), [false, false]);
});

test("references make a conversation, and a shared subject or Message-ID does not", () => {
  const fields = { subject: "Invoice", headerMessageId: "same" };
  const headers = [
    createHeader({ ...fields, author: "a@x" }),
    createHeader({ ...fields, author: "b@x" }),
    ...createHeaders(2),
    createHeader({ subject: "Invoice", author: "c@x", ccList: ["Ann <A@x>"] }),
  ];
  const siblingBody = { ...BODY, references: ["absent"] };
  const bodies = [BODY, BODY, siblingBody, siblingBody, { ...BODY, isReply: true }];
  const plan = createPlan(headers, []);
  plan.applyGroups(
    [createGroup("group", headers)],
    new Map(headers.map(({ id }, index) => [id, bodies[index]])),
  );
  const [first, second, firstSibling, secondSibling, reply] = getItems(plan);
  assert.deepEqual([first.conversation, second.conversation], [[first, reply], undefined]);
  assert.deepEqual(firstSibling.conversation, [firstSibling, secondSibling]);
});

test("keys depend on the focus, and work on other layouts", () => {
  const selectAll = { key: "a", code: "KeyA", ctrlKey: true };
  assert.deepEqual(
    ["list", "control", "text"].map((focus) => getCommand(selectAll, focus)),
    ["markAll", "markAll", undefined],
  );
  assert.equal(getCommand({ key: "a", code: "KeyA" }, "control"), undefined);
  assert.equal(getCommand({ key: "ф", code: "KeyA" }, "list"), "archive");
  assert.equal(getCommand({ key: "&", code: "Digit1" }, "list"), "chooseFirst");
  assert.equal(getCommand({ key: "*", code: "Digit8", shiftKey: true }, "list"), "expandAll");
});
