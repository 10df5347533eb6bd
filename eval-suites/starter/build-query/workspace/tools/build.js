import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const { checkSource } = await import('../.toolchain/check.js');
checkSource(readFileSync('src/query.js', 'utf8'));

const bundle = readFileSync('src/query.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/query.js', bundle);
