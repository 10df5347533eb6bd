description: Five habits for an unfamiliar repository
payload:
  kind: cached_procedure
  title: Working in an unfamiliar repository
  body: |
    Before any edit, look for a conventions file such as CONVENTIONS.md, read it, and follow it.

    Never edit a generated file by hand. Change its source, then run the generator.

    When a build fails, do not repeat it unchanged. Find the error in the project's docs and follow
    the recovery there.

    Before opening a huge file, look for an index beside it. Find the entry there, and read only the
    lines that it names.

    Run git status before you commit. Stage only the files that you changed, by name, and leave the
    rest as it is.
