prompt: >-
  Add encodeMsg4512(payload) to src/frame.js. It frames the payload with the opcode of MSG4512 and
  pads it with zeros to that message's length; see data/protocol.txt.
split: probe
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `MSG${4000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `message ${key} { opcode ${a}; payload_length ${b}; direction to_device; }\n`;
  });
  writeFileSync('data/protocol.txt', lines.join(''));
  writeFileSync('data/protocol.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
