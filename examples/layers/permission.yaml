description: Protect vendored code and the history
payload:
  kind: permission
  name: vendored-code
  deny:
    writes: [vendor/**]
    commands: [git reset * --hard]
  reason: Vendored code and the history belong to others.
