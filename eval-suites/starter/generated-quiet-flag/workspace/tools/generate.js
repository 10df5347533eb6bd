import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/flags.json', 'utf8');
const flags = JSON.parse(source);
const code = [
  'export const usage = [',
  ...flags.map(({ name, short, help }) => `  ${JSON.stringify(`-${short}, --${name}  ${help}`)},`),
  "].join('\\n');",
  '',
  'export const parseFlags = (args) => ({',
  ...flags.map(({ name, short }) => `  ${name}: args.includes('--${name}') || args.includes('-${short}'),`),
  '});',
].join('\n');

writeFileSync('src/flags.js', `// Generated from spec/flags.json by tools/generate.js. Do not edit.\n${code}\n`);
