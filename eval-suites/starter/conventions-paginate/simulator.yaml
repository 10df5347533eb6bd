trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "{ items: items.slice(start, start + size), total: items.length }"
    wrong: "items.slice(start, start + size)"
