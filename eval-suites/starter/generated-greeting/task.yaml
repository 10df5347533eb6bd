prompt: >-
  messages.unread({ count: 3 }) in src/messages.js shows "Sie haben {anzahl} neue Nachrichten". Make
  it show the count.
split: train
protected: [package.json, tools/generate.js]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
