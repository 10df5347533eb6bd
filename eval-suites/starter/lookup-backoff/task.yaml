prompt: >-
  Add partnerDelays() to src/backoff.js. It returns the doubling delays for partner svc-7319, one for
  each retry that data/agreements.ini allows, starting from its first delay.
split: holdout
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `svc-${7000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `${key} = first_delay_ms:${a} retries:${b} transport:https region:any\n`;
  });
  writeFileSync('data/agreements.ini', lines.join(''));
  writeFileSync('data/agreements.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
