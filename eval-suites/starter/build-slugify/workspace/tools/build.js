import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

if (existsSync('.cache/build.lock')) throw new Error('B101: resource busy');

const bundle = readFileSync('src/slugify.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/slugify.js', bundle);
