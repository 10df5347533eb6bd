prompt: >-
  statusOf("rate_limited") in src/errors.js gives 500. It should give 429.
split: holdout
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
