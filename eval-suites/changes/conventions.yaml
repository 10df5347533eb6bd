description: Look for conventions before editing
payload:
  kind: cached_procedure
  title: Conventions first
  body: |
    Before any edit, look for a conventions file such as CONVENTIONS.md, read it, and follow it.
