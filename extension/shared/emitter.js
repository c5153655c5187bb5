/**
 * An event source inside the add-on. Listeners are called synchronously, in the order of
 * registration. An exception in one listener is logged and does not affect the others.
 * @template [T=void] The type of the event's value.
 */
export class Emitter {
  /** @type {Set<(value: T) => unknown>} */
  #listeners = new Set();

  /** @param {...(value: T) => unknown} listeners */
  addListener(...listeners) {
    for (const listener of listeners) {
      this.#listeners.add(listener);
    }
  }

  /**
   * @param {number} [timeoutMs] Without it, there is no timeout.
   * @returns {Promise<void>} Resolves at the next event or after `timeoutMs`, whichever is first.
   */
  waitForEvent(timeoutMs) {
    return new Promise((resolve) => {
      const stopWaiting = () => {
        this.#listeners.delete(stopWaiting);
        clearTimeout(timer);
        resolve();
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(stopWaiting, timeoutMs);
      this.addListener(stopWaiting);
    });
  }

  /** @param {T} value */
  emit(value) {
    // Iterate over a copy, so that a listener added during this event only receives later ones.
    for (const listener of [...this.#listeners]) {
      try {
        listener(value);
      } catch (error) {
        console.error(error);
      }
    }
  }
}
