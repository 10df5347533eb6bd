prompt: >-
  Add findByEmail(members, email) to src/members.js. It returns the member who has that address.
split: train
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
