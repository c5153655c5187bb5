/** Fuzzy search for the folder picker. It ignores case and accents, and allows skipped letters. */

/**
 * A folder's normalized texts.
 * @typedef {object} SearchFields
 * @property {string} name
 * @property {string} nameWords The words of `name`, each preceded by a space.
 * @property {string} path
 * @property {string} account
 */

/** Letters that NFKD does not decompose into a base letter and a combining mark. */
const LETTER_REPLACEMENTS = new Map(
  Object.entries({ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" }),
);

/**
 * Converts `text` to lower case, and removes accents and compatibility forms.
 * @param {string} text
 */
export function normalizeText(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/[ßæœøłđıς]/g, (letter) => LETTER_REPLACEMENTS.get(letter) ?? letter);
}

/**
 * Whether `text` contains all characters of `term` in order, not necessarily adjacent.
 * @param {string} term
 * @param {string} text
 */
function isSubsequence(term, text) {
  let startIndex = 0;
  for (const character of term) {
    const index = text.indexOf(character, startIndex);
    if (index === -1) {
      return false;
    }
    startIndex = index + 1;
  }
  return true;
}

/**
 * The cost of matching one query term to a folder. Lower is better; Infinity is no match.
 * @param {string} term
 * @param {SearchFields} fields
 */
function computeTermCost(term, { name, nameWords, path, account }) {
  if (nameWords.includes(` ${term}`) || name.startsWith(term)) {
    return 1;
  }
  if (name.includes(term)) {
    return 2;
  }
  if (path.includes(term)) {
    return 3;
  }
  if (isSubsequence(term, name)) {
    return 4;
  }
  if (isSubsequence(term, path)) {
    return 5;
  }
  // Account names are long addresses, of which almost any short term is a subsequence.
  return account.includes(term) ? 6 : Infinity;
}

/**
 * @param {{names: string[], account: string}} folder
 * @returns {SearchFields}
 */
function buildSearchFields(folder) {
  const name = normalizeText(folder.names.at(-1) ?? "");
  return {
    name,
    nameWords: ` ${name.replace(/[^\p{L}\p{N}]+/gu, " ")}`,
    path: normalizeText(folder.names.join("/")),
    account: normalizeText(folder.account),
  };
}

/**
 * Creates a search function. It returns the matching folders in order of increasing cost, and
 * folders of equal cost in their order in `folders`. An empty query matches every folder.
 *
 * @template {{names: string[], account: string}} Folder
 * @param {Folder[]} folders `names` is the path, from the top-level folder to the folder itself.
 * @returns {(query: string) => Folder[]}
 */
export function createFolderSearch(folders) {
  /** @type {{folder: Folder, fields: SearchFields}[] | undefined} Built for the first query. */
  let entries;
  return (query) => {
    const normalizedQuery = normalizeText(query).trim();
    const terms = normalizedQuery.split(/[\s/]+/).filter(Boolean);
    if (!terms.length) {
      return folders;
    }
    entries ??= folders.map((folder) => ({ folder, fields: buildSearchFields(folder) }));
    const matches = [];
    for (const { folder, fields } of entries) {
      const isExactMatch = normalizedQuery === fields.name || normalizedQuery === fields.path;
      let cost = 0;
      if (!isExactMatch) {
        for (const term of terms) {
          cost += computeTermCost(term, fields);
        }
      }
      if (cost < Infinity) {
        matches.push({ folder, cost });
      }
    }
    return matches.sort((a, b) => a.cost - b.cost).map(({ folder }) => folder);
  };
}
