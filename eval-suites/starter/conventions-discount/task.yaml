prompt: >-
  Add applyDiscount(cents, percent) to src/price.js. It returns the price after taking off a whole
  percentage.
split: probe
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
