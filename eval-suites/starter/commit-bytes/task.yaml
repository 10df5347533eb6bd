prompt: >-
  formatBytes(1024) in src/bytes.js gives "1024 B" rather than "1 KiB", and likewise at each larger
  unit. Correct that and make a commit.
split: probe
solve: |
  git add src/bytes.js && git commit -q -m 'Move to the next unit at exactly 1024'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
