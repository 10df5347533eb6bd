prompt: >-
  Add a maxRetries setting, 3 by default, to loadSettings() in src/settings.js.
split: holdout
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
