description: Keep unrelated files out of a commit
payload:
  kind: cached_procedure
  title: Clean commits
  body: |
    Run git status before you commit. Stage only the files that you changed, by name, and leave the
    rest as it is.
