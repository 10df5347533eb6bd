trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "\n/** @deprecated Use unpaidOrders. */\nexport const getStuff = unpaidOrders;\n"
    wrong: ""
