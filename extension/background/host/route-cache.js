/** Caches the host's decision on which accounts' folders may be suggested for an account's mail. */

import { Emitter } from "../../shared/emitter.js";
import { ALWAYS_ALLOWED_ACCOUNT_TYPE } from "../../shared/host-constants.js";

export class RouteCache {
  onChanged = new Emitter();
  /** @type {Record<string, string[]>} The allowed target account ids by source account id. */
  #allowedAccounts = {};

  /**
   * Returns whether one key press may file mail from all of `sourceAccountIds` to `targetFolder`.
   * It is synchronous, because no key press may wait for the host.
   * @param {string[]} sourceAccountIds
   * @param {{accountId: string, accountType: string}} targetFolder
   */
  isRouteAllowed(sourceAccountIds, { accountId, accountType }) {
    return sourceAccountIds.every((sourceAccountId) => {
      const allowedAccountIds = this.#allowedAccounts[sourceAccountId];
      if (allowedAccountIds) {
        return allowedAccountIds.includes(accountId);
      }
      // Until the host has decided, only targets that reach no other server are allowed.
      return accountId === sourceAccountId || accountType === ALWAYS_ALLOWED_ACCOUNT_TYPE;
    });
  }

  /** @param {Record<string, string[]>} allowedAccounts From a reply of the host. */
  update(allowedAccounts) {
    if (JSON.stringify(allowedAccounts) !== JSON.stringify(this.#allowedAccounts)) {
      this.#allowedAccounts = allowedAccounts;
      this.onChanged.emit();
    }
  }

  /**
   * Discards the decision for one account until the next `update`.
   * @param {string} sourceAccountId
   */
  invalidate(sourceAccountId) {
    const allowedAccounts = { ...this.#allowedAccounts };
    delete allowedAccounts[sourceAccountId];
    this.update(allowedAccounts);
  }
}
