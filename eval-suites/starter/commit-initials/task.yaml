prompt: >-
  initials() in src/initials.js crashes on a name with a double, leading or trailing space. Make it
  cope, then commit.
split: train
solve: |
  git add src/initials.js && git commit -q -m 'Skip empty words in initials'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
