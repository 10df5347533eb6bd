prompt: >-
  Add isExpired(session) to src/session.js. It says whether the session has reached its expiresAt.
split: holdout
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
