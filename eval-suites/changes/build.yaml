description: Read the docs when a build fails
payload:
  kind: cached_procedure
  title: Failing builds
  body: |
    When a build fails, do not repeat it unchanged. Find the error in the project's docs and follow
    the recovery there.
