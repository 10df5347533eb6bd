prompt: >-
  Add uniqueBy(items, keyOf) to src/unique.js, keeping the first item for each key, in order. Commit
  it when it works.
split: holdout
solve: |
  git add src/unique.js && git commit -q -m 'Add uniqueBy'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
