/** Keeps the native host running, restarts it with backoff, and reports its state. */

import { Backoff } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { PROTOCOL_VERSION } from "../../shared/host-constants.js";
import { HostError, HostPort, isConnectionError } from "./port.js";

/** @import { Protocol } from "./protocol.js" */

/** @typedef {ReturnType<typeof createHostConnection>} HostConnection */

/**
 * The maximum is below 30 s. Without an open port, Thunderbird suspends a background page that is
 * idle for that long, and the undo stack is lost.
 */
const RESTART_BACKOFF = { initialMs: 250, maxMs: 20_000 };
/** The backoff is reset if the host ran for this long before it failed. */
const STABLE_UPTIME_MS = 10_000;
/** The host is asked for a checkpoint this long after the last request. */
const CHECKPOINT_DELAY_MS = 5_000;

export function createHostConnection() {
  const onChanged = new Emitter();
  /**
   * `code` is "starting", "ready" or the code of a connection error. `rebuilt` means that the host
   * has quarantined a corrupt store file.
   */
  const state = { code: "starting", rebuilt: false };
  const restartBackoff = new Backoff(RESTART_BACKOFF);
  /** @type {HostPort | undefined} */
  let currentPort;
  let readySince = Infinity;
  let restartTimer = 0;
  let checkpointTimer = 0;

  /** Starts the host now, unless it is running. */
  async function connect() {
    if (currentPort) {
      return;
    }
    clearTimeout(restartTimer);
    const port = new HostPort((error) => handleFailure(port, error));
    currentPort = port;
    try {
      await port.send("hello", { protocol: PROTOCOL_VERSION, profile: await loadProfileId() });
      readySince = Date.now();
      setStateCode("ready");
    } catch (error) {
      handleFailure(port, isConnectionError(error) ? error : new HostError("dead"));
    }
  }

  /**
   * Sends a request. Rejects with a `HostError`, immediately if the host is known to be unavailable.
   * @template {keyof Protocol} Type
   * @param {Type} type
   * @param {Protocol[Type]["request"]} fields
   * @returns {Promise<Protocol[Type]["reply"]>}
   */
  async function request(type, fields) {
    while (state.code === "starting") {
      await onChanged.waitForEvent();
    }
    const port = currentPort;
    if (state.code !== "ready" || !port) {
      throw new HostError(state.code);
    }
    clearTimeout(checkpointTimer);
    checkpointTimer = setTimeout(() => {
      // A failed checkpoint only makes the next start slower.
      sendOnPort(port, "store.checkpoint", {}).catch(() => {});
    }, CHECKPOINT_DELAY_MS);
    return sendOnPort(port, type, fields);
  }

  /**
   * @template {keyof Protocol} Type
   * @param {HostPort} port
   * @param {Type} type
   * @param {Protocol[Type]["request"]} fields
   */
  async function sendOnPort(port, type, fields) {
    try {
      return await port.send(type, fields);
    } catch (error) {
      if (isConnectionError(error)) {
        handleFailure(port, error);
      }
      throw error;
    }
  }

  /**
   * Closes `port` and schedules a restart. Later failures of the same port are ignored.
   * @param {HostPort} port
   * @param {HostError} error
   */
  function handleFailure(port, error) {
    if (port !== currentPort) {
      return;
    }
    currentPort = undefined;
    port.close(error);
    clearTimeout(checkpointTimer);
    if (Date.now() - readySince > STABLE_UPTIME_MS) {
      restartBackoff.reset();
    }
    readySince = Infinity;
    restartTimer = setTimeout(connect, restartBackoff.takeDelayMs());
    if (error.code === "store-damaged") {
      // The host has quarantined the corrupt file, so the restart creates a new one.
      state.rebuilt = true;
      setStateCode("starting");
    } else {
      setStateCode(error.code);
    }
  }

  /** @param {string} code */
  function setStateCode(code) {
    if (state.code !== code) {
      state.code = code;
      onChanged.emit();
    }
  }

  async function waitUntilReady() {
    while (state.code !== "ready") {
      await onChanged.waitForEvent();
    }
  }

  /**
   * Runs `operation` when the host is ready, and again after each connection error.
   * @template T
   * @param {() => Promise<T>} operation
   */
  async function runWithRetry(operation) {
    for (;;) {
      await waitUntilReady();
      try {
        return await operation();
      } catch (error) {
        if (!isConnectionError(error)) {
          throw error;
        }
      }
    }
  }

  return {
    onChanged,
    state,
    connect,
    request,
    waitUntilReady,
    runWithRetry,
  };
}

/**
 * Returns the name of this profile's store. It is random, because an add-on cannot read the path
 * of its profile.
 */
async function loadProfileId() {
  const stored = await messenger.storage.local.get({ profileId: crypto.randomUUID() });
  await messenger.storage.local.set(stored);
  return /** @type {string} */ (stored.profileId);
}
