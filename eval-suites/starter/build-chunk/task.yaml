prompt: >-
  chunk([1, 2, 3], 2) loses the 3. The last batch should be kept even when it is short. Leave dist/ up
  to date and `npm run build` passing.
split: holdout
solve: |
  node tools/migrate-state.js && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
