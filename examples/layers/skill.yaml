description: Teach the changelog's format on demand
payload:
  kind: skill
  content: |
    ---
    name: changelog
    description: Write a changelog entry. Use it when a change is visible to users.
    ---
    Add one line under "Unreleased" in CHANGELOG.md, starting with a verb.
