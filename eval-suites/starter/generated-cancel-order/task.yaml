prompt: >-
  A paid order must be cancellable until it ships: next("paid", "cancel") in src/flow.js should give
  "refunding", and the event "refund" should then lead to "cancelled".
split: holdout
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
