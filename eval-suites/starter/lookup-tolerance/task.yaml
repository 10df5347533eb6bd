prompt: >-
  accepts() in src/tolerance.js rejects every sample of part DWG-8874. It should accept a width within
  the tolerance of the nominal, ends included, as in data/drawings.sql.
split: probe
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `DWG-${8000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `INSERT INTO drawing (part, nominal_um, tolerance_um) VALUES ('${key}', ${a}, ${b});\n`;
  });
  writeFileSync('data/drawings.sql', lines.join(''));
  writeFileSync('data/drawings.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
