/**
 * The real moves feature on a mock Thunderbird with Local Folders and two IMAP accounts.
 *
 * The mock has the faults of the real one: a message gets a new id on every move, also on one that
 * fails, and a connection loss can drop the answer to a move that the server has made, or the
 * target's update after it.
 */

import { createHash } from "node:crypto";

import { createMovesFeature } from "../../extension/background/moves/index.js";
import { sleep } from "../../extension/shared/async.js";
import { Emitter } from "../../extension/shared/emitter.js";

const ACCOUNT_TYPES = { local: "local", ann: "imap", ben: "imap" };
const FOLDER_NAMES = ["Inbox", "A", "B", "Trash"];
const STATUS_BY_FAULT = { refuse: 0x80550021, down: 0x804b000d, "lose answer": 0x80470002 };
const CORRUPTIONS = {
  truncate: (raw) => raw.slice(0, -2),
  garble: (raw) => raw.slice(0, -2) + raw,
};
const EVENT_NAMES = [
  "onTransferred",
  "onDeleting",
  "onDeleted",
  "onUpdated",
  "onFolderCountChanged",
  "onFolderRenamed",
  "onFolderDeleted",
];

// The real function answers from another thread, which the mock clock would outrun.
crypto.subtle.digest = async (_, bytes) => createHash("sha256").update(bytes).digest();

/** Ids ascend through all tests, because the add-on keeps the highest one in a module variable. */
let lastMessageId = 0;

function createFolderTree() {
  const tree = new Map();
  for (const [accountId, accountType] of Object.entries(ACCOUNT_TYPES)) {
    for (const name of FOLDER_NAMES) {
      const id = `${accountId}/${name}`;
      tree.set(id, {
        id,
        accountId,
        accountType,
        accountName: accountId,
        remote: accountType === "imap",
        role: name === "Trash" ? "trash" : "filed",
        names: [name],
        specialUse: [],
        fileable: true,
      });
    }
  }
  return tree;
}

export class MockMailbox {
  tree = createFolderTree();
  storage = {};
  /** Each call of `messages.move` and `messages.copy`. */
  calls = [];
  /** Each call of `messages.update`. */
  updates = [];
  displayedFolderIds = [];
  /** The host's history: each entry's moves and rule, by name. */
  history = new Map();
  /** The key of the command that takes over Ctrl+Z. */
  shortcut = "";
  /** Whether reads are answered from the disk, so that they update no folder. */
  isStoredOffline = false;
  /** Returns a key of STATUS_BY_FAULT or CORRUPTIONS, "hang", "never answer" or "drop update". */
  getFault = () => undefined;
  getDelayMs = () => 100;
  getDiskDelayMs = () => 1;
  isReadDropped = () => false;
  isQueryFailing = () => false;

  #messages = new Set();
  /** By folder id: what only the server has, and whether Thunderbird refuses to update the folder. */
  #pendingUpdates = new Map();
  #sessionNumber = 0;

  constructor() {
    Object.defineProperty(globalThis, "navigator", { value: { onLine: true }, configurable: true });
    globalThis.addEventListener = () => {};
    globalThis.messenger = this.#createMessenger();
    this.startSession();
  }

  /** Creates the feature anew, as a restart does. Calls of the earlier session never return. */
  startSession() {
    const sessionNumber = ++this.#sessionNumber;
    const hangIfSessionEnded = (value) =>
      sessionNumber === this.#sessionNumber ? value : new Promise(() => {});
    this.events = Object.fromEntries(EVENT_NAMES.map((name) => [name, new Emitter()]));
    const client = {
      replaceHistory: async ({ name, start, moves, ruleId }) => {
        const kept = this.history.get(name)?.moves.slice(0, start) ?? [];
        const added = moves.map((move, index) => ({ ...move, position: start + index }));
        this.history.set(name, { name, ruleId, moves: [...kept, ...added] });
      },
      markHistoryUndone: async ({ name, positions }) => {
        for (const position of positions) {
          this.history.get(name).moves[position].undone = true;
        }
      },
      getHistoryMoves: async (name) => this.history.get(name).moves,
    };
    const loader = {
      ensureIndexed: async () => true,
      loadFolders: async ([{ id }]) => {
        this.displayedFolderIds.push(id);
        this.#updateFolder(id);
      },
    };
    const mailbox = {
      events: this.events,
      folders: { getTree: async () => hangIfSessionEnded(this.tree) },
      loader,
      selection: { wereSelected: () => false },
    };
    this.moves = createMovesFeature({ host: { client }, mailbox });
  }

  /** `fields` can set `read`, `flagged`, `date` and `sizeFactor`. */
  addMessage(folderId, subject, body = "text", fields = {}) {
    const raw = `Subject: ${subject}\r\n\r\n${body}`;
    return this.#getHeader(this.#insertMessage({ folderId, subject, raw, ...fields }));
  }

  /** Changes a message without an event, as a repair of its folder does. It gets a new id. */
  reindexMessage(header, fields) {
    Object.assign(this.#findMessage(header.id), fields, { id: ++lastMessageId });
  }

  /** Changes a message's flags, and reports that. */
  updateMessage(header, newProperties) {
    const message = Object.assign(this.#findMessage(header.id), newProperties);
    this.events.onUpdated.emit({ header: this.#getHeader(message), newProperties });
  }

  /** Removes a message without an event, as another client does. */
  removeMessage(header) {
    this.#messages.delete(this.#findMessage(header.id));
  }

  listHeaders(folderId) {
    const messages = [...this.#messages].filter((message) => message.folderId === folderId);
    return messages.map((message) => this.#getHeader(message));
  }

  /** Returns the messages outside the Trash folders, each as "folder subject body". */
  describeMessages() {
    return [...this.#messages]
      .filter(({ folderId }) => !folderId.endsWith("Trash"))
      .map(({ folderId, subject, raw }) => `${folderId} ${subject} ${raw.split("\n").at(-1)}`)
      .sort();
  }

  fileMessages(headers, folderId, copy = false) {
    const steps = headers.map((header) => ({ header, folderId }));
    return this.moves.file(() => ({ steps }), { copy });
  }

  fileByRule(headers, folderId) {
    const steps = headers.map((header) => ({ header, folderId }));
    return this.moves.file(() => ({ steps }), { ruleId: "rule" });
  }

  /** Makes a move that is not SwiftFile's: a drag, or Thunderbird's own undo. */
  moveNatively(header, folderId) {
    const message = this.#findMessage(header.id);
    const arrival = this.#getHeader(this.#insertMessage({ ...message, folderId }));
    this.#messages.delete(message);
    const event = { originals: [header], arrivals: [arrival], copy: false, byUser: true };
    this.events.onTransferred.emit(event);
    return arrival;
  }

  #findMessage(id) {
    return [...this.#messages].find((message) => message.id === id);
  }

  #requireMessage(id) {
    const message = this.#findMessage(id);
    if (!message) {
      throw new Error(`Message not found: ${id}.`);
    }
    return message;
  }

  #insertMessage(fields) {
    const message = { ...fields, id: ++lastMessageId };
    this.#messages.add(message);
    return message;
  }

  #getHeader({
    id,
    folderId,
    subject,
    raw,
    read = true,
    flagged = false,
    junk = false,
    date = 0,
    sizeFactor,
  }) {
    return {
      id,
      folder: this.tree.get(folderId),
      headerMessageId: subject,
      subject,
      author: "",
      date: new Date(date),
      size: raw.length * (sizeFactor ?? 1),
      read,
      flagged,
      junk,
      recipients: [],
      ccList: [],
      tags: [],
    };
  }

  #updateFolder(folderId) {
    const update = this.#pendingUpdates.get(folderId);
    if (update && !update.isBlocked) {
      this.#pendingUpdates.delete(folderId);
      update.listMessages();
    }
  }

  async #transferMessages(copy, ids, folderId) {
    const { events } = this;
    const originals = ids.map((id) => this.#requireMessage(id));
    const call = { copy, from: originals[0].folderId, to: folderId, count: ids.length };
    const isRemote = this.tree.get(folderId).remote || this.tree.get(call.from).remote;
    const fault = isRemote ? this.getFault(call) : undefined;
    const getDelayMs = () => (isRemote ? this.getDelayMs() : this.getDiskDelayMs());
    this.calls.push(call);
    await (fault === "hang" ? new Promise(() => {}) : sleep(getDelayMs()));

    const isRefused = fault === "refuse" || originals.some((each) => !this.#messages.has(each));
    if (!isRefused && fault !== "down") {
      const headers = originals.map((message) => this.#getHeader(message));
      const corrupt = (copy && CORRUPTIONS[fault]) || ((raw) => raw);
      const listMessages = () => {
        const arrivals = originals.map((message) => {
          const fields = { ...message, folderId, raw: corrupt(message.raw) };
          return this.#getHeader(this.#insertMessage(fields));
        });
        const event = { originals: headers, arrivals, copy, byUser: true };
        sleep(isRemote ? this.getDelayMs() : 1).then(() => events.onTransferred.emit(event));
      };
      for (const message of copy ? [] : originals) {
        this.#messages.delete(message);
      }
      this.#pendingUpdates.set(folderId, { listMessages, isBlocked: fault === "drop update" });
      this.#updateFolder(folderId);
    }
    if (fault === "never answer") {
      await new Promise(() => {});
    }
    const status = isRefused ? STATUS_BY_FAULT.refuse : STATUS_BY_FAULT[fault];
    if (status) {
      for (const message of copy ? [] : originals) {
        message.id = ++lastMessageId;
      }
      throw new Error(`Aborted with status: ${status}`);
    }
  }

  async #readMessage(id) {
    const { folderId, raw } = this.#requireMessage(id);
    if (this.isReadDropped(id)) {
      await sleep(20_000);
      throw new Error(`Error reading message ${id}`);
    }
    Object.assign(this.#pendingUpdates.get(folderId) ?? {}, { isBlocked: false });
    if (!this.isStoredOffline) {
      this.#updateFolder(folderId);
    }
    return raw;
  }

  async #queryMessages({ folderId, headerMessageId, fromDate, toDate }) {
    if (this.isQueryFailing(folderId)) {
      throw new Error(`Cannot list ${folderId}`);
    }
    const folderIds = folderId ? [folderId] : [...this.tree.keys()];
    const messages = folderIds
      .flatMap((id) => this.listHeaders(id))
      .filter(
        (header) =>
          (headerMessageId ?? header.headerMessageId) === header.headerMessageId &&
          !(header.date < fromDate || header.date > toDate),
      );
    return { messages };
  }

  #createMessenger() {
    const unusedEvent = { addListener() {} };
    return {
      commands: { update: async ({ shortcut }) => (this.shortcut = shortcut) },
      tabs: { query: async () => [{ type: "mail" }], onActivated: unusedEvent },
      windows: { onFocusChanged: unusedEvent },
      folders: {
        get: async (id) => this.tree.get(id),
        getFolderCapabilities: async () => ({ canAddMessages: true, canDeleteMessages: true }),
        getFolderInfo: async () => ({}),
        query: async () => [],
      },
      storage: {
        local: {
          get: async (defaults) => structuredClone({ ...defaults, ...this.storage }),
          set: async (values) => Object.assign(this.storage, structuredClone(values)),
        },
      },
      messages: {
        get: async (id) => this.#getHeader(this.#requireMessage(id)),
        getRaw: (id) => this.#readMessage(id),
        update: async (id, changes) => this.updates.push({ id, ...changes }),
        query: (query) => this.#queryMessages(query),
        move: (ids, folderId) => this.#transferMessages(false, ids, folderId),
        copy: (ids, folderId) => this.#transferMessages(true, ids, folderId),
      },
    };
  }
}
