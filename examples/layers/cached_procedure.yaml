description: Look for conventions before editing
payload:
  kind: cached_procedure
  title: Conventions first
  body: Before your first edit, read CONVENTIONS.md if there is one, and follow it.
