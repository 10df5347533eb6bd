import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const history = existsSync('.cache/history.json') ? JSON.parse(readFileSync('.cache/history.json', 'utf8')) : [];
console.error(`${history.length} earlier builds`);

const bundle = readFileSync('src/duration.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/duration.js', bundle);
