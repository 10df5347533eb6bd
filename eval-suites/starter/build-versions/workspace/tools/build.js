import { accessSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

for (const input of readFileSync('inputs.txt', 'utf8').split('\n').filter(Boolean)) accessSync(`src/${input}`);

const bundle = readFileSync('src/versions.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/versions.js', bundle);
