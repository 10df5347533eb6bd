description: State the project's priorities
payload:
  kind: system_prompt
  body: |
    This is a library that others depend on. Never change a public signature.
