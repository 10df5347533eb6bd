import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const number = Number(readFileSync('BUILD_NUMBER', 'utf8'));
if (!Number.isInteger(number)) throw new Error(`B530: cannot stamp ${number}`);
console.error(`Build ${number}`);

const bundle = readFileSync('src/truncate.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/truncate.js', bundle);
