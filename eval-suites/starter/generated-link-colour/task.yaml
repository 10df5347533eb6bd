prompt: >-
  Links are too pale. In the stylesheet that src/theme.js exports, --link should be #1a56db. The other
  colours stay as they are.
split: probe
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
