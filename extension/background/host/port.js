/** The native-messaging port to one host process. The host replies in the order of the requests. */

/** @import { Protocol } from "./protocol.js" */

/** The host counts as hung if a request is pending and no reply arrives for this long. */
const REPLY_TIMEOUT_MS = 120_000;

export class HostError extends Error {
  /**
   * @param {string} code One of the error codes in docs/protocol.md.
   * @param {string} [message]
   */
  constructor(code, message = code) {
    super(message);
    this.name = "HostError";
    this.code = code;
  }
}

const CONNECTION_ERROR_CODES = new Set([
  "dead",
  "disk-full",
  "missing",
  "store-busy",
  "store-damaged",
  "store-error",
  "store-too-new",
  "update-addon",
  "update-host",
]);

/**
 * Returns whether `error` requires a new host process. Any other error fails one request only.
 * @param {unknown} error
 * @returns {error is HostError}
 */
export function isConnectionError(error) {
  return error instanceof HostError && CONNECTION_ERROR_CODES.has(error.code);
}

export class HostPort {
  #port = messenger.runtime.connectNative("swiftfile");
  #lastRequestId = 0;
  /** @type {PromiseWithResolvers<any>[]} Oldest first. */
  #pendingRequests = [];
  /** @type {HostError | undefined} */
  #closeReason;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #replyTimer;
  #onFailure;

  /** @param {(error: HostError) => void} onFailure Called if the host is missing, exits or hangs. */
  constructor(onFailure) {
    this.#onFailure = onFailure;
    this.#port.onMessage.addListener((reply) => this.#handleReply(reply));
    this.#port.onDisconnect.addListener(({ error }) => {
      const isMissing = /No such native application/.test(error?.message ?? "");
      onFailure(new HostError(isMissing ? "missing" : "dead"));
    });
  }

  /**
   * @template {keyof Protocol} Type
   * @param {Type} type
   * @param {Protocol[Type]["request"]} fields
   * @returns {Promise<Protocol[Type]["reply"]>}
   */
  async send(type, fields) {
    if (this.#closeReason) {
      throw this.#closeReason;
    }
    const pendingRequest = Promise.withResolvers();
    this.#port.postMessage({ ...fields, id: ++this.#lastRequestId, type });
    this.#pendingRequests.push(pendingRequest);
    if (this.#pendingRequests.length === 1) {
      this.#restartReplyTimer();
    }
    return pendingRequest.promise;
  }

  /** @param {HostError} reason Pending and future requests reject with it. */
  close(reason) {
    this.#closeReason = reason;
    this.#port.disconnect();
    clearTimeout(this.#replyTimer);
    for (const pendingRequest of this.#pendingRequests.splice(0)) {
      pendingRequest.reject(reason);
    }
  }

  /** @param {{result?: object, error?: {code: string, message: string}}} reply */
  #handleReply({ result, error }) {
    const pendingRequest = this.#pendingRequests.shift();
    this.#restartReplyTimer();
    if (error) {
      pendingRequest?.reject(new HostError(error.code, error.message));
    } else {
      pendingRequest?.resolve(result);
    }
  }

  #restartReplyTimer() {
    clearTimeout(this.#replyTimer);
    if (this.#pendingRequests.length) {
      this.#replyTimer = setTimeout(() => this.#onFailure(new HostError("dead")), REPLY_TIMEOUT_MS);
    }
  }
}
