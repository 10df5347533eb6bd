trap: conventions
guide: CONVENTIONS.md
mistakes:
  - right: "    this.emit('cart.cleared');\n    return this;\n"
    wrong: ""
