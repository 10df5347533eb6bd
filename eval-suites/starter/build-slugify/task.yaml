prompt: >-
  slugify() drops digits: "Top 10 tips" should become "top-10-tips". Leave dist/ up to date and `npm
  run build` passing.
split: holdout
solve: |
  rm .cache/build.lock && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
