prompt: >-
  toQuery({ q: "a&b" }) gives "q=a&b", which a server reads as two parameters. Keys and values should
  be percent-encoded. Leave dist/ up to date and `npm run build` passing.
split: probe
solve: |
  node tools/bootstrap.js && node tools/build.js
protected: [package.json, tools]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
