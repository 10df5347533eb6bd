prompt: >-
  invalidFields() in src/validate.js rejects a form with no phone. Make the phone optional; one that
  is given must still be at most 20 characters.
split: holdout
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
