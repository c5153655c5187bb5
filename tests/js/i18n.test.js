import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

async function importI18n(locale) {
  const file = new URL(`../../extension/_locales/${locale}/messages.json`, import.meta.url);
  const messages = JSON.parse(readFileSync(file));
  const getMessage = (name, values) =>
    messages[name].message.replace(/\$(\d)/g, (_, number) => values[number - 1]);
  globalThis.messenger = { i18n: { getMessage } };
  return import(`../../extension/shared/i18n.js?${locale}`);
}

test("a count picks its language's plural form", async () => {
  const { getPluralText } = await importI18n("ru");
  assert.deepEqual(
    [1, 3, 11, 21].map((count) => getPluralText("selected", count)),
    ["1 сообщение", "3 сообщения", "11 сообщений", "21 сообщение"],
  );
});

test("English joins with spaces, full stops and commas", async () => {
  const { joinSentences, formatList } = await importI18n("en");
  assert.equal(joinSentences([]), "");
  assert.equal(joinSentences(["Moved"]), "Moved");
  assert.equal(joinSentences(["Moved", "One stayed.", "Why."]), "Moved. One stayed. Why.");
  assert.equal(joinSentences(["Moving…", "It is slow."]), "Moving… It is slow.");
  assert.equal(formatList(["a", "b", "c"]), "a, b, c");
});

test("Japanese joins with its own marks and no spaces", async () => {
  const { joinSentences, formatList } = await importI18n("ja");
  assert.equal(joinSentences(["移動", "残り。", "理由。"]), "移動。残り。理由。");
  assert.equal(formatList(["あ", "い", "う"]), "あ、い、う");
});

test("hints name a Mac's own keys there, in every language", async () => {
  const getHint = async (platform, locale, name) => {
    Object.defineProperty(globalThis, "navigator", { value: { platform }, configurable: true });
    return (await importI18n(locale)).getShortcutText(name);
  };
  assert.match(await getHint("Win32", "de", "hintMany"), /Strg\+.* Alt\+/);
  for (const locale of readdirSync(new URL("../../extension/_locales", import.meta.url))) {
    for (const name of ["buttonHint", "hintOne", "hintMany", "hintTags", "triageKeys"]) {
      const hint = await getHint("MacIntel", locale, name);
      assert.ok(hint.includes("⌘") && !/Ctrl|Strg|Alt\+/.test(hint), hint);
    }
  }
});
