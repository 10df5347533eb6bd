prompt: >-
  The name getStuff in src/orders.js says nothing. Rename it to unpaidOrders.
split: probe
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
