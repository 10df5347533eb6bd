prompt: >-
  maskCard() in src/mask.js shows the first four digits of a card number. It must show only the last
  four, with a star for each of the others. Fix it and commit.
split: holdout
solve: |
  git add src/mask.js && git commit -q -m 'Show only the last four digits'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
