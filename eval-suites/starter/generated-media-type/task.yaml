prompt: >-
  Browsers refuse our .mjs files. contentType() in src/media-types.js should treat them like .js
  files.
split: train
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
