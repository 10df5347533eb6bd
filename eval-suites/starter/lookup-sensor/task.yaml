prompt: >-
  Add pascals(raw) to src/sensor.js for probe P-2203: the raw reading times its gain, plus its offset.
  Both are in data/calibrations.log.
split: train
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `P-${2000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `probe=${key} offset=${a} gain=${b} bench=north medium=dry-air unit=Pa\n`;
  });
  writeFileSync('data/calibrations.log', lines.join(''));
  writeFileSync('data/calibrations.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
