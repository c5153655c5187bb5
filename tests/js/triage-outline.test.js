import assert from "node:assert/strict";
import { test } from "node:test";

import { getChoices } from "../../extension/pages/triage/choices.js";
import { EMPTY_FILTER } from "../../extension/pages/triage/filter.js";
import {
  isHeading,
  MAX_EXPANDED_COUNT,
  TriageOutline,
} from "../../extension/pages/triage/outline.js";
import { createGroup, createHeader, createHeaders, createPlan } from "./triage-data.js";

const DAY_MS = 86_400_000;

/** An outline with a cursor. Each message is named by its subject. */
class Fixture {
  outline = new TriageOutline();
  cursorIndex = 0;

  /** `subjectsByKey` maps each group's key to its subjects, separated by spaces. */
  constructor(subjectsByKey, fieldsBySubject = {}) {
    const subjects = Object.values(subjectsByKey).flatMap((text) => text.split(" "));
    this.headers = new Map(
      subjects.map((subject) => [subject, createHeader({ subject, ...fieldsBySubject[subject] })]),
    );
    this.plan = createPlan([...this.headers.values()], this.#createGroups(subjectsByKey));
    this.outline.resetRows(this.plan.groups);
  }

  get titles() {
    return this.outline.rows.map((row) => (isHeading(row) ? row.key : row.header.subject));
  }

  get cursorTitle() {
    return this.titles[this.cursorIndex];
  }

  getItem(subject) {
    return this.plan.items.get(this.headers.get(subject).id);
  }

  moveCursor(title) {
    this.cursorIndex = this.titles.indexOf(title);
  }

  updateRows(orderChange) {
    this.cursorIndex = this.outline.updateRows(this.plan.groups, this.cursorIndex, orderChange);
    return this.titles.join(" ");
  }

  applyFilter(fields) {
    this.outline.filter = { ...EMPTY_FILTER, ...fields };
    return this.updateRows();
  }

  removeMessages(subjects) {
    this.plan.removeMessages(subjects.split(" ").map((subject) => this.headers.get(subject).id));
    return this.updateRows("pin");
  }

  regroup(subjectsByKey) {
    this.plan.applyGroups(this.#createGroups(subjectsByKey), new Map());
    return this.updateRows("pin");
  }

  collapseAll() {
    this.outline.setCollapsed(undefined, true);
    return this.updateRows();
  }

  #createGroups(subjectsByKey) {
    return Object.entries(subjectsByKey).map(([key, subjects]) =>
      createGroup(
        key,
        subjects.split(" ").map((subject) => this.headers.get(subject)),
      ),
    );
  }
}

test("the filter combines text, age and read state, and ignores case and accents", () => {
  const getDate = (ageDays) => new Date(Date.now() - ageDays * DAY_MS);
  const fixture = new Fixture(
    { A: "old new", B: "future" },
    {
      old: { date: getDate(400), author: "Zoë Müller <z@x>" },
      new: { date: getDate(10), read: false, recipients: ["team@x"] },
      future: { date: getDate(-30) },
    },
  );
  assert.equal(fixture.applyFilter({ text: "MULLER ol" }), "A old");
  assert.equal(fixture.applyFilter({ text: "team@" }), "A new");
  assert.equal(fixture.applyFilter({ age: "year" }), "A old");
  assert.equal(fixture.applyFilter({ age: "recent" }), "B future");
  assert.equal(fixture.applyFilter({ age: "week", readState: "unread" }), "A new");
  assert.equal(fixture.applyFilter({ age: "year", readState: "unread" }), "");
  fixture.plan.groups[1].shared.text = "Gardeners";
  assert.equal(fixture.applyFilter({ text: "garden" }), "B future");
});

test("a key never acts on a message that the filter hides", () => {
  const fixture = new Fixture({ A: "apple pear" });
  fixture.plan.markRange([fixture.getItem("pear")]);
  fixture.applyFilter({ text: "apple" });
  const { kind, items } = fixture.outline.getOperand(0);
  assert.deepEqual([kind, items], ["group", [fixture.getItem("apple")]]);
  fixture.applyFilter({});
  assert.deepEqual(fixture.outline.getOperand(0).items, [fixture.getItem("pear")]);
});

test("sorting orders the groups and their messages, and keeps the remainder last", () => {
  const fixture = new Fixture({ A: "b10", B: "c b9", rest: "a d e" });
  const sortRows = (sortOrder) => {
    fixture.outline.sortOrder = sortOrder;
    return fixture.updateRows();
  };
  assert.equal(sortRows("size"), "B c b9 A b10 rest a d e");
  assert.equal(sortRows("newest"), "B b9 c A b10 rest e d a");
  assert.equal(sortRows("oldest"), "A b10 B c b9 rest a d e");
  assert.equal(sortRows("subject"), "B b9 c A b10 rest a d e");
});

test("a long list starts collapsed, except for the remainder and for a lone group", () => {
  const headers = createHeaders(MAX_EXPANDED_COUNT + 1);
  const outline = new TriageOutline();
  const groups = [createGroup("A", headers.slice(1)), createGroup("rest", headers.slice(0, 1))];
  outline.resetRows(createPlan(headers, groups).groups);
  assert.deepEqual([outline.rows.length, outline.items.length], [3, headers.length]);
  outline.resetRows(createPlan(headers, [createGroup("A", headers)]).groups);
  assert.equal(outline.rows.length, headers.length + 1);
});

test("a range includes a collapsed group, and only the covered rows of an expanded one", () => {
  const fixture = new Fixture({ A: "a b", B: "c d", C: "e f" });
  fixture.outline.setCollapsed("B", true);
  assert.equal(fixture.updateRows(), "A a b B C e f");
  const subjects = fixture.outline.getRangeItems(5, 2).map(({ header }) => header.subject);
  assert.deepEqual(subjects, ["b", "c", "d", "e"]);
});

test("after a filing the cursor goes from a group to a group, and from a message to a message", () => {
  const fixture = new Fixture({ A: "a", B: "b", C: "c", D: "d e" });
  fixture.removeMessages("a");
  assert.equal(fixture.cursorTitle, "B");
  fixture.moveCursor("b");
  fixture.removeMessages("b");
  assert.equal(fixture.cursorTitle, "c");
  fixture.moveCursor("e");
  fixture.removeMessages("e");
  assert.equal(fixture.cursorTitle, "d");
});

test("regrouping keeps the skipped groups above the cursor, and puts new ones below it", () => {
  const fixture = new Fixture({ A: "a", B: "b", C: "c d", rest: "e" });
  fixture.collapseAll();
  fixture.moveCursor("B");
  assert.equal(fixture.regroup({ New: "d", C: "c", B: "b", A: "a", rest: "e" }), "A B New C rest");
  assert.equal(fixture.cursorTitle, "B");
  assert.equal(fixture.updateRows("unpin"), "New C B A rest");
  assert.equal(fixture.cursorTitle, "B");
});

test("the cursor follows most of a dissolved group, but not into the remainder", () => {
  const fixture = new Fixture({ A: "a b c", B: "d", C: "e", rest: "f" });
  fixture.collapseAll();
  fixture.regroup({ B: "d a", New: "b c", C: "e", rest: "f" });
  assert.equal(fixture.cursorTitle, "New");
  fixture.regroup({ B: "d a", C: "e", rest: "f b c" });
  assert.equal(fixture.cursorTitle, "B");
});

test("the cursor stays in its group when its message leaves, and follows if all leave", () => {
  const fixture = new Fixture({ rest: "a b c" });
  fixture.moveCursor("b");
  fixture.regroup({ New: "b", rest: "a c" });
  assert.equal(fixture.cursorTitle, "c");
  fixture.regroup({ New: "b", Other: "a c" });
  assert.equal(fixture.cursorTitle, "c");
});

test("a message takes its conversation along, except for the starred members", () => {
  const fixture = new Fixture({ A: "a b c d" }, { d: { flagged: true } });
  const conversation = ["a", "c", "d"].map((subject) => fixture.getItem(subject));
  for (const item of conversation) {
    item.conversation = conversation;
  }
  assert.equal(fixture.updateRows(), "A a c d b");
  assert.deepEqual(fixture.outline.getOperand(2).items, conversation.slice(0, 2));
});

test("key 1 is the group's folder or its proposed folder, and never deletes", () => {
  const alternatives = ["a", "b", "c"].map((id) => ({ folder: { id } }));
  const getChoiceNames = (kind, targetId, proposedName) => {
    const row = { target: targetId && { id: targetId } };
    const choices = getChoices({ kind, items: [row], row }, proposedName, alternatives);
    return choices.map(({ folder, newName }) => folder?.id ?? newName).join(" ");
  };
  assert.equal(getChoiceNames("group", "b"), "b a c");
  assert.equal(getChoiceNames("group", "trash"), "a b c");
  assert.equal(getChoiceNames("group", undefined, "Choir"), "Choir a b");
  assert.equal(getChoiceNames("message", undefined, "Choir"), "a b c");
});
