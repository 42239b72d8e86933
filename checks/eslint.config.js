// Run from the top of the repository, which the patterns start from.

import js from "@eslint/js";
import globals from "globals";

const inBrowser = ["src/**/*.js", "checks/*-page.js"];

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  { ignores: inBrowser, languageOptions: { globals: globals.node } },
  { files: inBrowser, languageOptions: { globals: { ...globals.browser, Cesium: "readonly" } } },
];
