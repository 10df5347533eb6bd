trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "member.email.toLowerCase() === email.toLowerCase()) ?? null"
    wrong: "member.email === email)"
