description: Reach a huge file through its index
payload:
  kind: cached_procedure
  title: Huge files
  body: |
    Before opening a huge file, look for an index beside it. Find the entry there, and read only the
    lines that it names.
