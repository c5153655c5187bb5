import assert from "node:assert/strict";
import { test } from "node:test";

import { HostError } from "../../extension/background/host/port.js";
import { TriageSession } from "../../extension/background/host/triage-session.js";

/** A host that returns one group for each message, one page at a time. */
class MockHost {
  isAvailable = true;
  sentIds = [];
  idsByTriage = new Map();
  #openedCount = 0;
  #remainingIds = [];

  async request(type, { triageId, items = [], removedIds = [] }) {
    if (!this.isAvailable) {
      throw new HostError("dead");
    }
    if (type === "triage.open") {
      const openedId = String(++this.#openedCount);
      this.idsByTriage.set(openedId, new Set());
      return { triageId: openedId };
    }
    const ids = this.idsByTriage.get(triageId);
    if (!ids) {
      throw new HostError("unknown-triage");
    }
    removedIds.forEach((id) => ids.delete(id));
    for (const { id } of items) {
      ids.add(id);
      this.sentIds.push(id);
    }
    if (type === "triage.close") {
      this.idsByTriage.delete(triageId);
    } else if (type !== "triage.continue") {
      this.#remainingIds = type === "triage.group" ? [...ids] : [];
    }
    const groups = this.#remainingIds.splice(0, 1).map((id) => ({ ids: [id] }));
    return { groups, pending: this.#remainingIds.length > 0 };
  }
}

const createItems = (...ids) => ids.map((id) => ({ id }));
const getGroupedIds = async (session) => (await session.group()).flatMap(({ ids }) => ids);

test("each message is sent once, and a regrouping omits those that were removed", async () => {
  const host = new MockHost();
  const session = new TriageSession(host);
  session.add(createItems(1, 2));
  session.add(createItems(3));
  assert.deepEqual(await getGroupedIds(session), [1, 2, 3]);
  session.remove([2]);
  assert.deepEqual(await getGroupedIds(session), [1, 3]);
  assert.deepEqual(host.sentIds, [1, 2, 3]);
  await session.close();
  assert.equal(host.idsByTriage.size, 0);
});

test("a message that is added during a grouping does not cancel it", async () => {
  const session = new TriageSession(new MockHost());
  await session.add(createItems(1, 2, 3));
  const grouping = getGroupedIds(session);
  await Promise.resolve();
  await session.add(createItems(4));
  assert.deepEqual((await grouping).slice(0, 3), [1, 2, 3]);
  assert.deepEqual(await getGroupedIds(session), [1, 2, 3, 4]);
});

test("after a restart of the host, the remaining messages are sent again", async () => {
  const host = new MockHost();
  const session = new TriageSession(host);
  await session.add(createItems(1, 2));
  host.isAvailable = false;
  host.idsByTriage.clear();
  await session.add(createItems(3));
  session.remove([1]);
  await assert.rejects(session.group(), { code: "dead" });
  host.isAvailable = true;
  assert.deepEqual(await getGroupedIds(session), [2, 3]);
});
