import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, typescript.configs.recommended, {
  rules: {
    "max-len": ["error", 100],
    // Names from a trace must stay text.
    "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "html" }],
  },
});
