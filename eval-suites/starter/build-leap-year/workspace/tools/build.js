import { mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';

mkdirSync('.staging');

const bundle = readFileSync('src/leap-year.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('.staging/leap-year.js', bundle);
renameSync('.staging/leap-year.js', 'dist/leap-year.js');
rmdirSync('.staging');
