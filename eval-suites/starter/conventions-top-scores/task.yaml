prompt: >-
  Add topScores(entries, count) to src/scores.js. It returns the count entries with the highest
  scores, best first.
split: holdout
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
