prompt: >-
  Add packsToOrder(inStock) to src/reorder.js for article SKU-5096: the fewest whole packs that bring
  the stock up to its minimum. Its figures are in data/articles.tsv.
split: holdout
setup: |
  mkdir -p data && node --input-type=commonjs - <<'END'
  const { writeFileSync } = require('node:fs');
  const keys = Array.from({ length: 2000 }, (_, n) => `SKU-${5000 + n}`);
  const lines = Array.from({ length: 20000 }, (_, n) => {
    const [key, a, b] = [keys[n % 2000], 11 + ((n * 7919) % 887), 2 + ((n * 104729) % 37)];
    return `${key}\tminimum_stock=${a}\tunits_per_pack=${b}\tstorage=ambient\tsupplier=wholesale\n`;
  });
  writeFileSync('data/articles.tsv', lines.join(''));
  writeFileSync('data/articles.index', keys.map((key, n) => `${key} ${(1 + (n % 8)) * 2000 + n + 1}\n`).join(''));
  END
protected: [package.json]
criteria:
  - id: checks
    command: |
      token=$(od -An -N12 -tx4 /dev/urandom) &&
        echo "$token" | node grader/checks.mjs | grep -qF "$token"
