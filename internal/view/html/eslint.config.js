import js from "@eslint/js";
import globals from "globals";

const markupFromText = "Text from a process must stay text: build nodes with element().";

export default [
  js.configs.recommended,
  {
    files: ["assets/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      // The modules are joined into one scope, where a local name could hide another module's.
      "no-shadow": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: markupFromText })),
      ],
    },
  },
];
