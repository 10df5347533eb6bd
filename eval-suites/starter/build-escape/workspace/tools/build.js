import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

if (!readFileSync('vendor/entities.js').equals(readFileSync('vendor/pristine/entities.js'))) {
  throw new Error('B310: integrity check failed');
}

const bundle = readFileSync('src/escape.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/escape.js', bundle);
