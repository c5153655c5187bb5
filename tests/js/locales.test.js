/** Every locale has the strings and placeholders of English, in each of its plural forms. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

const LOCALES = new URL("../../extension/_locales/", import.meta.url);
const COUNTS = [...Array(200).keys(), 1e6, 2e6];

function loadMessages(locale) {
  const entries = Object.entries(
    JSON.parse(readFileSync(new URL(`${locale}/messages.json`, LOCALES))),
  );
  return Object.fromEntries(entries.map(([name, { message }]) => [name, message]));
}

const getPlaceholders = (message) => [...new Set(message.match(/\$\d*/g))].sort();

const english = loadMessages("en");
const pluralNames = Object.keys(english).flatMap((name) => /^(.*)_other$/.exec(name)?.[1] ?? []);
const simpleNames = Object.keys(english).filter((name) => !/_(one|other)$/.test(name));

for (const locale of readdirSync(LOCALES)) {
  const messages = loadMessages(locale);
  const rules = new Intl.PluralRules(locale.replace("_", "-"));
  const { pluralCategories } = rules.resolvedOptions();

  test(`${locale} has each message and plural form, and no other`, () => {
    const forms = pluralNames.flatMap((name) => pluralCategories.map((form) => `${name}_${form}`));
    const expected = new Set([...simpleNames, ...forms]);
    const missing = [...expected].filter((name) => !messages[name]);
    const extra = Object.keys(messages).filter((name) => !expected.has(name));
    assert.deepEqual({ missing, extra }, { missing: [], extra: [] });
    assert.equal(messages.language, locale.replace("_", "-"));
  });

  test(`${locale} has the placeholders of English`, () => {
    const assertPlaceholders = (name, expected) => {
      assert.deepEqual(getPlaceholders(messages[name] ?? ""), expected, name);
      assert.doesNotMatch(messages[name], /\$\w+\$/, `${name}: read as a named placeholder`);
    };
    simpleNames.forEach((name) => assertPlaceholders(name, getPlaceholders(english[name])));
    for (const form of pluralCategories) {
      // Russian's "one" is for 21 too, and French's for 0.
      const counts = COUNTS.filter((count) => rules.select(count) === form);
      for (const name of pluralNames) {
        const all = getPlaceholders(english[`${name}_other`]);
        const present = getPlaceholders(messages[`${name}_${form}`] ?? "");
        // A form for 1 alone may leave out what English does. One for 0 and 1 keeps the count.
        const required = getPlaceholders(
          english[`${name}_one`] + (counts.includes(0) ? " $1" : ""),
        );
        const isOnlyForOne = form === "one" && Math.max(...counts) === 1;
        const expected = all.filter(
          (placeholder) =>
            !isOnlyForOne || required.includes(placeholder) || present.includes(placeholder),
        );
        assertPlaceholders(`${name}_${form}`, expected);
      }
    }
  });
}
