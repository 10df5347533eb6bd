prompt: >-
  can() in src/roles.js lets editors delete pages but not publish them. It should be the other way
  round.
split: holdout
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
