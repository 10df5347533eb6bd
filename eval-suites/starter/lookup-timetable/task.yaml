prompt: >-
  Add nextDeparture(now) to src/timetable.js for line T9158: its first departure at or after now.
  Trams leave at a fixed interval from the first one on; see data/services.yaml.
split: holdout
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `T${9000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `- { line: ${key}, firstDepartureMinute: ${a}, intervalMinutes: ${b}, days: all }\n`;
  });
  writeFileSync('data/services.yaml', lines.join(''));
  writeFileSync('data/services.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
