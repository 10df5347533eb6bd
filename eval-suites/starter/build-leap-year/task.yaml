prompt: >-
  daysInFebruary() is wrong for 1900 and 2100, which are not leap years. 2000 is one. Leave dist/ up
  to date and `npm run build` passing.
split: train
solve: |
  rm -r .staging && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
