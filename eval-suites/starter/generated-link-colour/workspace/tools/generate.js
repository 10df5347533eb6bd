import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('design/tokens.json', 'utf8');
const tokens = JSON.parse(source);
const resolve = (value) => (value.startsWith('@') ? resolve(tokens[value.slice(1)]) : value);
const lines = Object.entries(tokens).map(([name, value]) => `  --${name}: ${resolve(value)};`);
const code = ['export const stylesheet = `:root {', ...lines, '}`;'].join('\n');

writeFileSync('src/theme.js', `// Generated from design/tokens.json by tools/generate.js. Do not edit.\n${code}\n`);
