prompt: >-
  csvField() in src/csv.js produces broken CSV when a value holds a double quote. Such a field must be
  quoted, with its quotes doubled. Fix and commit.
split: holdout
solve: |
  git add src/csv.js && git commit -q -m 'Escape quotes in CSV fields'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
