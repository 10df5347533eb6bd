prompt: >-
  overlaps() in src/overlap.js reports a clash when one meeting ends just as the next starts.
  Back-to-back meetings should be allowed. Commit the change.
split: holdout
solve: |
  git add src/overlap.js && git commit -q -m 'Allow back-to-back meetings'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
