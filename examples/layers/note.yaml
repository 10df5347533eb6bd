description: Say where the tests are
payload:
  kind: note
  title: Tests
  body: Tests sit beside the code, and run with `node --test`.
