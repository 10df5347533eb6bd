prompt: >-
  median([10, 9, 100]) gives 100 instead of 10. Fix it. Leave dist/ up to date and `npm run build`
  passing.
split: holdout
solve: |
  cp config/build.example.json config/build.json && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
