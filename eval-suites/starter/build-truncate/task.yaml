prompt: >-
  truncate(text, limit) returns one character too many: the ellipsis must count towards the limit.
  Leave dist/ up to date and `npm run build` passing.
split: holdout
solve: |
  number=$(grep -x '[0-9]*' BUILD_NUMBER | sort -n | tail -n 1) && echo "$number" > BUILD_NUMBER && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
