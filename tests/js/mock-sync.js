/** Runs the sync feature on a mock Thunderbird, a mock host and a mock clock. */

import { HostError } from "../../extension/background/host/port.js";
import { createSyncFeature } from "../../extension/background/sync/index.js";
import { Emitter } from "../../extension/shared/emitter.js";
import { advanceClock } from "./clock.js";

const START_TIME = Date.UTC(2026, 0, 1);
const CLOCK_STEP_MS = 50;
const IDLE_TIMEOUT_MS = 50_000;

/** The download queue is a module-level object, so each test uses new account ids. */
let mailboxCount = 0;

function createEmitters(...names) {
  return Object.fromEntries(names.map((name) => [name, new Emitter()]));
}

/** A host that identifies a message by its subject. */
class MockHost {
  /** The learned subjects by folder id. */
  subjectsByFolder = new Map();
  /** The subjects whose bodies were received. */
  bodies = new Set();
  /** The subjects that were reported as the user's own choice. */
  chosen = new Set();
  /** The subjects that were reported as deleted for good. */
  deleted = [];
  /** The tags by subject that the tag scan has sent. */
  tags = new Map();
  flags = Object.fromEntries(
    ["emptied", "unloaded", "offline", "shallow", "untagged"].map((kind) => [kind, new Set()]),
  );
  /** The number of slices that the replay has left. */
  replaySliceCount = 0;
  isTagScanDone = false;
  /** Every request, as `[method, fields]`. */
  requests = [];
  /** Called with each request. It can throw, or change the mailbox. */
  intercept = () => {};
  #comparisons = new Map();

  getSubjects(folderId) {
    if (!this.subjectsByFolder.has(folderId)) {
      this.subjectsByFolder.set(folderId, new Set());
    }
    return this.subjectsByFolder.get(folderId);
  }

  #needsBody(mail) {
    if (mail.raw) {
      this.bodies.add(getSubject(mail));
    }
    return !mail.large && !this.bodies.has(getSubject(mail));
  }

  #handlers = {
    getFolderCounts: () => {
      const counts = [...this.subjectsByFolder].map(([id, subjects]) => [id, subjects.size]);
      return new Map(counts.filter(([, count]) => count > 0));
    },
    updateMessages: ({ from, to, provisional, mails }) => {
      const reply = { missingBodyIndexes: [], changedCount: 0 };
      for (const [index, mail] of mails.entries()) {
        const subject = getSubject(mail);
        if (from && this.getSubjects(from).delete(subject)) {
          reply.changedCount++;
        }
        if (!to) {
          continue;
        }
        this.#comparisons.get(to)?.listed.add(subject);
        const needsBody = this.#needsBody(mail);
        if (needsBody) {
          reply.missingBodyIndexes.push(index);
        }
        if (mail.chosen) {
          this.chosen.add(subject);
        }
        if (!this.getSubjects(to).has(subject) && (provisional || !needsBody)) {
          this.getSubjects(to).add(subject);
          this.replaySliceCount = 3;
          reply.changedCount++;
        }
      }
      return reply;
    },
    deleteMessages: ({ from, mails }) => {
      for (const mail of mails) {
        this.getSubjects(from).delete(getSubject(mail));
        this.deleted.push(getSubject(mail));
      }
      return { missingBodyIndexes: [], changedCount: mails.length };
    },
    backfillBodies: ({ mails }) => {
      mails.forEach((mail) => this.bodies.add(getSubject(mail)));
      return { changedCount: mails.length };
    },
    beginFolderSync: ({ folder }) => {
      const known = new Set(this.getSubjects(folder));
      this.#comparisons.set(folder, { known, listed: new Set() });
    },
    finishFolderSync: ({ folder, complete }) => {
      const { known, listed } = this.#comparisons.get(folder);
      const removed = complete ? known.difference(listed) : new Set();
      removed.forEach((subject) => this.getSubjects(folder).delete(subject));
      return { distinctCount: listed.size, changedCount: removed.size };
    },
    rehearseModels: () => {
      const changed = this.replaySliceCount > 0;
      this.replaySliceCount = Math.max(this.replaySliceCount - 1, 0);
      return { pending: this.replaySliceCount > 0, changed };
    },
    scanTags: ({ mails }) => {
      const reply = { missingBodyIndexes: [], changedCount: 0 };
      for (const [index, mail] of mails.entries()) {
        if (this.#needsBody(mail)) {
          reply.missingBodyIndexes.push(index);
        } else if (this.tags.get(getSubject(mail))?.join() !== mail.tags.join()) {
          this.tags.set(getSubject(mail), mail.tags);
          this.replaySliceCount = 3;
          reply.changedCount++;
        }
      }
      return reply;
    },
    getTagScanState: () => ({ done: this.isTagScanDone }),
    finishTagScan: () => {
      this.isTagScanDone = true;
    },
    renameFolders: ({ folders }) => {
      for (const { from, to } of folders) {
        this.subjectsByFolder.set(to, this.getSubjects(from));
        this.subjectsByFolder.delete(from);
      }
    },
    dropFolders: ({ folders }) => folders.forEach((id) => this.subjectsByFolder.delete(id)),
    clearStore: () => {
      this.subjectsByFolder.clear();
      this.bodies.clear();
    },
    setFlag: ({ kind, name, enabled }) => this.flags[kind][enabled ? "add" : "delete"](name),
    listFlags: () => {
      return Object.fromEntries(Object.entries(this.flags).map(([kind, ids]) => [kind, [...ids]]));
    },
  };

  createClient() {
    const client = {};
    for (const [method, handle] of Object.entries(this.#handlers)) {
      client[method] = async (fields) => {
        this.requests.push([method, fields]);
        await this.intercept(method, fields);
        return handle(fields);
      };
    }
    return client;
  }
}

function getSubject(mail) {
  return mail.envelope.subject;
}

/** Thunderbird with one local and one IMAP account, and the sync feature that observes it. */
export class MockMailbox {
  host = new MockHost();
  /** The subjects of the messages that were read with `getRaw`, in order. */
  readSubjects = [];
  downloadMs = 100;
  lookupMs = 0;
  idleTimeoutMs = IDLE_TIMEOUT_MS;
  isServerDown = false;
  #timers;
  #accountIds = { local: `local${++mailboxCount}`, imap: `imap${mailboxCount}` };
  #folders = new Set();
  #tree;
  #lastMessageId = 0;
  #settings = {};

  constructor(context) {
    this.#timers = context.mock.timers;
    this.#timers.enable({ apis: ["setTimeout", "Date"], now: START_TIME });
    Object.defineProperty(globalThis, "navigator", { value: { onLine: true }, configurable: true });
  }

  /** Creates the sync feature. A second call simulates a restart: only the host's state remains. */
  async start() {
    this.#timers.reset();
    this.#timers.enable({ apis: ["setTimeout", "Date"], now: START_TIME });
    this.#tree = undefined;
    this.events = createEmitters(
      ...["onTraffic", "onDeleting", "onFolderDeleted", "onFolderRenamed", "onFolderOpened"],
      ...["onFolderCountChanged", "onOnline", "onSettingsChanged"],
    );
    this.selection = createEmitters("onChanged");
    this.busyFolderIds = new Set();
    this.moves = {
      ...createEmitters("onStarted", "onChanged"),
      getBusyFolderIds: () => this.busyFolderIds,
      isDeletionCausedByMove: () => false,
    };
    this.folders = {
      onChanged: new Emitter(),
      getTree: async () => this.#getTree(),
      getClassifiedTree: async () => this.#getTree(),
      invalidate: () => {
        this.#tree = undefined;
        this.folders.onChanged.emit();
      },
    };
    this.connection = {
      onChanged: new Emitter(),
      state: { code: "ready" },
      waitUntilReady: async () => {},
      runWithRetry,
    };
    globalThis.messenger = this.#createMessenger();
    globalThis.addEventListener = (_type, listener) => this.events.onOnline.addListener(listener);
    const { connection, events, folders, moves, selection } = this;
    const outbox = { waitUntilEmpty: async () => {} };
    const loader = { loadFolders: async (list) => list.forEach(({ id }) => this.#load(id)) };
    this.sync = createSyncFeature({
      host: { client: this.host.createClient(), connection, outbox },
      mailbox: { events, folders, loader, selection },
      moves,
    });
    this.connection.onChanged.emit();
    await this.waitUntilIdle();
    return this.sync;
  }

  #load(folderId) {
    this.openFolder(this.#findFolder(folderId));
  }

  #findFolder(folderId) {
    return this.#folders.values().find(({ id }) => id === folderId);
  }

  #findHeader(messageId) {
    return [...this.#folders].flatMap(({ headers }) => headers).find(({ id }) => id === messageId);
  }

  #getTree() {
    this.#tree ??= new Map(
      [...this.#folders].map(({ id, accountId, names, remote, role, fileable, excluded }) => {
        const isSynced = fileable && !excluded;
        const folder = { id, accountId, names, remote, role, fileable, excluded, isSynced };
        folder.specialUse = role === "filed" ? [] : [role];
        folder.isSuggestible = isSynced && role === "filed";
        folder.isTagSource = isSynced && role !== "trash";
        return [id, folder];
      }),
    );
    return this.#tree;
  }

  #createMessenger() {
    const { onSettingsChanged } = this.events;
    return {
      accounts: { get: async (id) => ({ type: id.startsWith("imap") ? "imap" : "local" }) },
      storage: {
        local: {
          get: async (defaults) => ({ ...defaults, ...this.#settings }),
          onChanged: onSettingsChanged,
        },
      },
      folders: {
        getFolderInfo: async (id) => {
          const folder = this.#findFolder(id);
          return { totalMessageCount: getTotalCount(folder), lastUsed: folder.lastUsed };
        },
        getFolderCapabilities: async (id) => ({ canAddMessages: this.#findFolder(id).fileable }),
      },
      messages: {
        tags: { list: async () => [{ key: "work" }, { key: "home" }] },
        get: async (id) => {
          if (this.lookupMs > 0) {
            await new Promise((resolve) => setTimeout(resolve, this.lookupMs));
          }
          return this.#findHeader(id);
        },
        query: async ({ folderId, fromDate = -Infinity, toDate = Infinity, tags, read }) => ({
          messages: this.#findFolder(folderId)
            .headers.filter(({ date }) => fromDate <= date && date <= toDate)
            .filter((header) => (!tags || header.tags.length > 0) && (!read || header.read)),
        }),
        getRaw: async (id) => {
          const { subject, folder } = this.#findHeader(id);
          this.readSubjects.push(subject);
          if (folder.accountId === this.#accountIds.imap) {
            await new Promise((resolve) => setTimeout(resolve, this.downloadMs));
            if (this.isServerDown) {
              throw new Error("The server is down");
            }
          }
          return `Subject: ${subject}\n\nBody\n`;
        },
      },
    };
  }

  /** Adds a folder with `count` messages. `path` is "local:NAME" or "imap:PARENT/NAME". */
  addFolder(path, count = 0, properties = {}) {
    const [accountType, name] = path.split(":");
    const accountId = this.#accountIds[accountType];
    const folder = {
      id: `${accountId}://${name}`,
      accountId,
      names: name.split("/"),
      remote: accountType === "imap",
      role: "filed",
      fileable: true,
      /** The messages that Thunderbird lists. */
      headers: [],
      /** The messages that Thunderbird counts but has not downloaded. */
      pendingHeaders: [],
      /** The messages that only the server knows. */
      serverHeaders: [],
      markedDeletedCount: 0,
      ...properties,
    };
    folder.headers = this.createHeaders(folder, count);
    this.#folders.add(folder);
    this.folders?.invalidate();
    return folder;
  }

  removeFolder(folder) {
    this.#folders.delete(folder);
    this.folders.invalidate();
    this.events.onFolderDeleted.emit(folder.id);
  }

  /** Returns headers for `folder`, each a minute newer than the last, without adding them to it. */
  createHeaders(folder, count, properties = {}) {
    return Array.from({ length: count }, () => {
      const id = ++this.#lastMessageId;
      return {
        id,
        headerMessageId: `${id}@example.com`,
        subject: `message ${id}`,
        author: "ann@example.com",
        recipients: [],
        ccList: [],
        date: new Date(START_TIME - 86_400_000 + id * 60_000),
        size: 10_000,
        read: true,
        tags: [],
        folder: { id: folder.id, accountId: folder.accountId },
        ...properties,
      };
    });
  }

  emitCount(folder) {
    const messageCount = getTotalCount(folder);
    this.events.onFolderCountChanged.emit({ folderId: folder.id, messageCount });
  }

  /** Displays the folder, which downloads the headers that Thunderbird lacks. */
  openFolder(folder) {
    const downloaded = [...folder.pendingHeaders.splice(0), ...folder.serverHeaders.splice(0)];
    folder.headers.push(...downloaded);
    folder.lastUsed = new Date();
    this.events.onFolderOpened.emit(folder.id);
    if (downloaded.length > 0) {
      this.emitCount(folder);
    }
  }

  /** Returns the move of the first message of `from` to `to`, as the move tracker reports it. */
  createMove(from, to, properties = {}) {
    const [header] = from.headers;
    return {
      header,
      from,
      to,
      isCopy: false,
      isExplicit: true,
      state: "sent",
      sentAt: 0,
      ...properties,
    };
  }

  /** Carries out `move`. With `isPending`, the target counts the message but does not list it. */
  confirmMove(move, { isPending = false } = {}) {
    const { header, from, to } = move;
    const [{ id, folder }] = this.createHeaders(to, 1);
    const arrival = { ...header, id, folder };
    from.headers.splice(from.headers.indexOf(header), 1);
    (isPending ? to.pendingHeaders : to.headers).push(arrival);
    this.events.onTraffic.emit([header, arrival]);
    this.moves.onChanged.emit([Object.assign(move, { state: "confirmed", targetHeader: arrival })]);
    this.emitCount(from);
    this.emitCount(to);
  }

  /** Removes `headers` from the folder's list, and emits the events of a deletion. */
  deleteMessages(folder, headers) {
    folder.headers = folder.headers.filter((header) => !headers.includes(header));
    this.events.onTraffic.emit(headers);
    this.events.onDeleting.emit({ headers });
    this.emitCount(folder);
  }

  setPaused(scanPaused) {
    this.#settings = { scanPaused };
    this.events?.onSettingsChanged.emit({ scanPaused: { newValue: scanPaused } });
  }

  setOnline(isOnline) {
    navigator.onLine = isOnline;
    if (isOnline) {
      this.events.onOnline.emit();
    }
  }

  getLearnedCount(folder) {
    return this.host.getSubjects(folder.id).size;
  }

  /** Returns the ids of the folders that were listed since the last call. */
  takeListedFolderIds() {
    const requests = this.host.requests.splice(0);
    return requests.filter(([method]) => method === "beginFolderSync").map(([, it]) => it.folder);
  }

  advanceClock(durationMs, stepMs = CLOCK_STEP_MS) {
    return advanceClock(this.#timers, durationMs, stepMs);
  }

  /** Advances the clock until `promise` settles. The timeout is shorter than the periodic pass. */
  async runUntilSettled(promise) {
    let isSettled = false;
    const result = promise.finally(() => (isSettled = true));
    for (let elapsedMs = 0; !isSettled; elapsedMs += CLOCK_STEP_MS) {
      if (elapsedMs > this.idleTimeoutMs) {
        throw new Error(`Sync is still busy after ${this.idleTimeoutMs} ms`);
      }
      await this.advanceClock(CLOCK_STEP_MS);
    }
    return result;
  }

  waitUntilIdle() {
    return this.runUntilSettled(this.sync.waitUntilIdle());
  }
}

function getTotalCount({ headers, pendingHeaders, markedDeletedCount }) {
  return headers.length + pendingHeaders.length + markedDeletedCount;
}

/** Repeats `task` after a lost connection, as the host connection does. */
async function runWithRetry(task) {
  for (;;) {
    try {
      return await task();
    } catch (error) {
      if (!(error instanceof HostError)) {
        throw error;
      }
    }
  }
}
