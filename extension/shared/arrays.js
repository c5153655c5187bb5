/** Helpers for arrays and other iterables. */

/**
 * Yields consecutive slices of `items`. The last one may be shorter than `chunkSize`.
 * @template T
 * @param {T[]} items
 * @param {number} chunkSize
 */
export function* splitIntoChunks(items, chunkSize) {
  for (let start = 0; start < items.length; start += chunkSize) {
    yield items.slice(start, start + chunkSize);
  }
}

/** @param {Iterable<number>} numbers */
export function sumNumbers(numbers) {
  return [...numbers].reduce((total, number) => total + number, 0);
}
