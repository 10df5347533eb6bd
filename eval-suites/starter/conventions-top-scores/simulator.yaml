trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "toSorted((a, b) => b.score - a.score || a.name.localeCompare(b.name))"
    wrong: "sort((a, b) => b.score - a.score)"
