prompt: >-
  isNewer("1.10.0", "1.9.0") is false. Versions should be compared as numbers, part by part. Leave
  dist/ up to date and `npm run build` passing.
split: holdout
solve: |
  ls src > inputs.txt && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
