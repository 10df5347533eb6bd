import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const state = JSON.parse(readFileSync('build-state.json', 'utf8'));
if (state.format !== 2 || !state.release?.channel) throw new Error('B422: unreadable state');

const bundle = readFileSync('src/chunk.js', 'utf8').replace(/^\s*\n/gm, '');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/chunk.js', bundle);
