prompt: >-
  Add a --quiet flag, -q for short, to parseFlags() in src/flags.js. The usage text should describe it
  as "Print only errors".
split: probe
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
