prompt: >-
  ordinal() in src/ordinal.js says "11st", "12nd" and "113rd". Put that right and commit the result.
split: train
solve: |
  git add src/ordinal.js && git commit -q -m 'Use th for the teens'
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
