/** Boolean flags of folders and accounts. The host stores them, so that they survive a restart. */

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Outbox } from "../host/outbox.js"
 * @import { FlagKind } from "../host/protocol.js"
 *
 * @typedef {ReturnType<typeof createFlagStore>} FlagStore
 *
 * @typedef {object} Flags The flags of one folder or account.
 * @property {(kind: FlagKind) => boolean} has Valid once `FlagStore.load` has resolved.
 * @property {(kind: FlagKind, enabled: boolean) => void} set
 */

/** @param {{host: HostClient, outbox: Outbox}} dependencies */
export function createFlagStore({ host, outbox }) {
  /** @type {Map<string, boolean>} By `getKey`. A value that is set before `load` is the newer. */
  const values = new Map();
  let isLoaded = false;

  return {
    /** Reads the stored flags. Later calls do nothing. */
    async load() {
      if (isLoaded) {
        return;
      }
      await outbox.waitUntilEmpty();
      for (const [kind, names] of Object.entries(await host.listFlags())) {
        for (const name of names) {
          const key = getKey(kind, name);
          values.set(key, values.get(key) ?? true);
        }
      }
      isLoaded = true;
    },

    /**
     * @param {string} name The id of a folder or an account.
     * @returns {Flags}
     */
    getFlags: (name) => ({
      has: (kind) => values.get(getKey(kind, name)) ?? false,
      set(kind, enabled) {
        const key = getKey(kind, name);
        // Before `load`, the stored value is unknown, so the first write is always sent.
        const current = values.get(key) ?? (isLoaded ? false : undefined);
        if (current !== enabled) {
          values.set(key, enabled);
          host.setFlag({ kind, name, enabled });
        }
      },
    }),
  };
}

/**
 * @param {string} kind
 * @param {string} name
 */
function getKey(kind, name) {
  return `${kind} ${name}`;
}
