prompt: >-
  Add parsePort(text) to src/parse.js. It returns the port as a number, and throws unless the text is
  a whole number from 1 to 65535.
split: holdout
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
