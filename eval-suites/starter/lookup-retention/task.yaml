prompt: >-
  mayPurge() in src/retention.js throws for records of class RC6650. They may go once their age
  exceeds the retention plus the grace period, both given in data/schedule.xml.
split: train
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `RC${6000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `<class id="${key}" retentionDays="${a}" graceDays="${b}" medium="digital"/>\n`;
  });
  writeFileSync('data/schedule.xml', lines.join(''));
  writeFileSync('data/schedule.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
