trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "Number(env.RELAY_MAX_RETRIES ?? 3)"
    wrong: "3"
