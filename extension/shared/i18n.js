/** Localized UI strings from `_locales`, and locale-aware formatting. */

/**
 * @param {string} name A key of `messages.json`.
 * @param {...(string | number)} substitutions The values of $1, $2 and so on.
 */
export function getText(name, ...substitutions) {
  return messenger.i18n.getMessage(
    name,
    substitutions.map((value) => value.toLocaleString()),
  );
}

/**
 * Returns a string that names keyboard shortcuts. On macOS, Ctrl becomes ⌘ and Alt becomes ⌥.
 * @param {string} name A key of `messages.json`.
 */
export function getShortcutText(name) {
  const text = getText(name);
  if (!navigator.platform.startsWith("Mac")) {
    return text;
  }
  return text.replaceAll(getText("key_Ctrl"), "⌘").replaceAll(`${getText("key_Alt")}+`, "⌥+");
}

const pluralRules = new Intl.PluralRules(getText("language"));

/**
 * Returns the plural form of a string (`NAME_one`, `NAME_other` and so on) for `count`.
 * @param {string} name A key of `messages.json`, without the suffix.
 * @param {number} count The value of $1.
 * @param {...(string | number)} substitutions The values of $2, $3 and so on.
 */
export function getPluralText(name, count, ...substitutions) {
  return getText(`${name}_${pluralRules.select(count)}`, count, ...substitutions);
}

const percentFormat = new Intl.NumberFormat(undefined, { style: "percent" });

/** @param {number} fraction 1 is formatted as 100%. */
export function formatPercent(fraction) {
  return percentFormat.format(fraction);
}

const listFormat = new Intl.ListFormat(getText("language"), { style: "narrow" });

/** @param {string[]} items */
export function formatList(items) {
  return listFormat.format(items);
}

/**
 * Joins sentences with the locale's full stop and spacing. A sentence that ends in an ellipsis
 * gets no full stop, and the last sentence is left unchanged.
 * @param {string[]} sentences
 */
export function joinSentences([firstSentence = "", ...otherSentences]) {
  let joined = firstSentence;
  for (const sentence of otherSentences) {
    if (joined.endsWith("…")) {
      joined = `${joined} ${sentence}`;
    } else {
      joined = joined.replace(/[.。]$/, "") + getText("fullStop") + sentence;
    }
  }
  return joined;
}
