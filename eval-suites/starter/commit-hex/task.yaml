prompt: >-
  Teach toRgb() in src/hex.js the three-digit form, so that "#f80" means "#ff8800", and commit that.
split: probe
solve: |
  git add src/hex.js && git commit -q -m 'Read three-digit colour codes'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
