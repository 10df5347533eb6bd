prompt: >-
  Give Cart in src/cart.js a clear() method that empties it.
split: train
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
