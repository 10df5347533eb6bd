import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const settings = existsSync('config/build.json') ? JSON.parse(readFileSync('config/build.json', 'utf8')) : {};
if (settings.target !== 'esm') throw new Error(`B204: no emitter for ${settings.target}`);

const bundle = readFileSync('src/median.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/median.js', bundle);
