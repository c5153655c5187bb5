/**
 * A map with at most `capacity` entries. When it is full, `set` evicts the entry that was least
 * recently set. `get` does not count as a use.
 * @template Key, Value
 * @extends {Map<Key, Value>}
 */
export class LruCache extends Map {
  #capacity;

  /** @param {number} capacity */
  constructor(capacity) {
    super();
    this.#capacity = capacity;
  }

  /**
   * @param {Key} key
   * @param {Value} value
   */
  set(key, value) {
    this.delete(key);
    if (this.size >= this.#capacity) {
      const [oldestKey] = this.keys();
      this.delete(oldestKey);
    }
    return super.set(key, value);
  }
}
