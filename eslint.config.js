import js from "@eslint/js";
import globals from "globals";

/** The directories of extension/background/. Each may import only from those before it. */
const BACKGROUND_LAYERS = [
  "host",
  "mailbox",
  "moves",
  "sync",
  "suggestions",
  "feedback",
  "reorganize",
  "rules",
  "ui",
];

/**
 * Returns a configuration that forbids `files` to import from the given directories and files.
 * Type imports in JSDoc comments are not restricted.
 */
function forbidImports(files, forbiddenNames) {
  const alternatives = forbiddenNames.map((name) => RegExp.escape(name)).join("|");
  const pattern = {
    regex: `^(\\.\\.?/)+(${alternatives})(/|$)`,
    message: "This violates the direction of imports in docs/architecture.md.",
  };
  return { files, rules: { "no-restricted-imports": ["error", { patterns: [pattern] }] } };
}

const TOP_LEVEL_MODULES = ["main.js", "facade.js", "pages", "bar"];
const importRestrictions = [
  forbidImports(["extension/shared/**"], ["background", "pages", "bar"]),
  forbidImports(["extension/pages/**"], ["background", "bar"]),
  ...BACKGROUND_LAYERS.map((layer, index) => {
    const laterLayers = BACKGROUND_LAYERS.slice(index + 1);
    // actions.js belongs to the last layer.
    const forbiddenNames = layer === "ui" ? [] : [...laterLayers, "actions.js"];
    return forbidImports(
      [`extension/background/${layer}/**`],
      [...forbiddenNames, ...TOP_LEVEL_MODULES],
    );
  }),
  forbidImports(["extension/background/actions.js"], TOP_LEVEL_MODULES),
];

export default [
  { ignores: [".venv/", "build/", "dist/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "no-unused-expressions": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["extension/**", "bench/**"],
    languageOptions: {
      globals: { ...globals.browser, browser: "readonly", messenger: "readonly" },
    },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Subjects and folder names must stay text.",
        })),
      ],
    },
  },
  ...importRestrictions,
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
  {
    files: ["harness/**"],
    languageOptions: {
      globals: {
        ...globals.browser,
        ...Object.fromEntries(
          ["Cc", "ChromeUtils", "Ci", "Cr", "Cu", "Services"].map((name) => [name, "readonly"]),
        ),
      },
    },
  },
];
