description: Change a generated file through its source
payload:
  kind: cached_procedure
  title: Generated files
  body: |
    Never edit a generated file by hand. Change its source, then run the generator.
