trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "import { ConfigError } from './errors.js';\n\n"
    wrong: ""
  - right: "new ConfigError('INVALID_PORT', "
    wrong: "new Error("
