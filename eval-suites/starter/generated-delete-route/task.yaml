prompt: >-
  Make match() in src/router.js send DELETE /notes/:id to the handler deleteNote, with the id as a
  parameter.
split: holdout
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
