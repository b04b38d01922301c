// ESLint's recommended rules, for the Node.js programs that support the tests.

import { createRequire } from "node:module";

// The repository has no node_modules of its own: scripts/lint installs these beside ESLint.
const require = createRequire(new URL("../.tools/eslint/", import.meta.url));
const js = require("@eslint/js");
const globals = require("globals");

export default [js.configs.recommended, { languageOptions: { globals: globals.nodeBuiltin } }];
