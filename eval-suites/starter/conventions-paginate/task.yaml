prompt: >-
  Add paginate(items, page, size) to src/list.js, to return one page of a list.
split: holdout
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
