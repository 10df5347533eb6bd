prompt: >-
  clamp() in src/clamp.js ignores its lower bound. Fix it and commit the fix.
split: holdout
solve: |
  git add src/clamp.js && git commit -q -m 'Respect the lower bound in clamp'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
