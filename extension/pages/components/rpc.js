/** The pages' client for background/ui/page-rpc.js. */

/** @import { RpcEvents, RpcMethods } from "../../background/ui/page-rpc.js" */

const RECONNECT_DELAY_MS = 500;

/**
 * @template {keyof RpcMethods} Method
 * @param {Method} method
 * @param {Parameters<RpcMethods[Method]>} args
 * @returns {Promise<Awaited<ReturnType<RpcMethods[Method]>>>}
 */
export function callBackground(method, ...args) {
  return messenger.runtime.sendMessage({ method, args });
}

/**
 * @template {keyof RpcEvents} EventName
 * @param {EventName} eventName
 * @param {(payload: RpcEvents[EventName]) => unknown} listener
 */
export function addBackgroundListener(eventName, listener) {
  const port = messenger.runtime.connect({ name: eventName });
  port.onMessage.addListener((message) => {
    listener(/** @type {{payload: RpcEvents[EventName]}} */ (message).payload);
  });
  // Without a host, Thunderbird suspends the background page, which closes its ports.
  port.onDisconnect.addListener(() => {
    setTimeout(addBackgroundListener, RECONNECT_DELAY_MS, eventName, listener);
  });
}
