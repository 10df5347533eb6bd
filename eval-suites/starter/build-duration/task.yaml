prompt: >-
  formatDuration(65) gives "1:5". It should give "1:05". Leave dist/ up to date and `npm run build`
  passing.
split: train
solve: |
  rm .cache/history.json && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
