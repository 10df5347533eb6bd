trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "import { clock } from './clock.js';\n\n"
    wrong: ""
  - right: "clock.now()"
    wrong: "Date.now()"
