/**
 * Returns the display name of an author such as `"Ann" <ann@example.org>`, or else all of it.
 * @param {string} author
 */
export function getAuthorName(author) {
  return author.replace(/^"?(.+?)"?\s*<.*>$/, "$1");
}
