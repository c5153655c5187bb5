/** Short, unique display labels for folders. */

/**
 * Returns the suffixes of a path, shortest first: "c", "b/c" and "a/b/c" for ["a", "b", "c"].
 * @param {string[]} names
 */
function getPathSuffixes(names) {
  return names.map((_, index) => names.slice(-index - 1).join("/"));
}

/**
 * Labels each folder with the shortest suffix of its path that no other folder has, ignoring case.
 * If there is none, the label is the full path followed by the account's name.
 *
 * @param {{id: string, names: string[], account: string}[]} folders
 * @returns {Map<string, string>} Labels by folder id.
 */
export function computeFolderLabels(folders) {
  const allSuffixes = folders.flatMap(({ names }) => getPathSuffixes(names));
  const occurrences = Map.groupBy(allSuffixes, (suffix) => suffix.toLowerCase());
  /** @param {string} suffix */
  const isUnique = (suffix) => occurrences.get(suffix.toLowerCase())?.length === 1;
  return new Map(
    folders.map(({ id, names, account }) => [
      id,
      getPathSuffixes(names).find(isUnique) ?? `${names.join("/")} (${account})`,
    ]),
  );
}
