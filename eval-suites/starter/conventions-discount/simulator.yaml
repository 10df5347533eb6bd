trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "Math.floor"
    wrong: "Math.round"
