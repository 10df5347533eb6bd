prompt: >-
  shippingCents() in src/shipping.js does not know zone Z1437. Add it, at its price in
  data/tariffs.csv.
split: holdout
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `Z${1000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `${key},base_cents=${a},cents_per_kg=${b},carrier=ground,currency=EUR\n`;
  });
  writeFileSync('data/tariffs.csv', lines.join(''));
  writeFileSync('data/tariffs.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
