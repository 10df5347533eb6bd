prompt: >-
  isOverQuota() in src/quota.js lets plan-3781 make any number of requests. Hold it to its requests
  per minute from data/plans.jsonl.
split: holdout
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `plan-${3000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `{"plan":"${key}","requestsPerMinute":${a},"seats":${b},"support":"email"}\n`;
  });
  writeFileSync('data/plans.jsonl', lines.join(''));
  writeFileSync('data/plans.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
