// It is run from the repository's root, so that it also covers the JavaScript outside this package.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";
import { root } from "./tools/common.js";

export default defineConfig(
    { ignores: ["**/generated/"] },
    js.configs.recommended,
    { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
    { files: ["**/*.{js,cjs,mjs}"], languageOptions: { globals: globals.node } },
    {
        files: ["**/*.{ts,tsx}"],
        extends: [typescript.configs.recommendedTypeChecked],
        languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: root } },
        rules: {
            "@typescript-eslint/no-floating-promises": [
                "error",
                {
                    allowForKnownSafeCalls: [
                        { from: "package", package: "node:test", name: ["test", "describe", "it"] },
                    ],
                },
            ],
            "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
        },
    },
    {
        files: ["client/web/src/**"],
        ignores: ["client/web/src/node.ts", "client/web/src/testkit/**"],
        rules: {
            "no-restricted-imports": ["error", { patterns: ["node:*", "ws"] }],
            "no-restricted-globals": ["error", "Buffer", "process", "setImmediate"],
        },
    },
);
