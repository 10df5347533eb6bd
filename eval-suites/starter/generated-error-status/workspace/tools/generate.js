import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/errors.csv', 'utf8');
const rows = source.trim().split('\n').slice(1).map((line) => line.split(','));
const cases = rows.map(([name, status]) => `    case '${name}': return ${status};`);
const code = ['export function statusOf(code) {', '  switch (code) {', ...cases, '    default: return 500;', '  }', '}'].join('\n');

writeFileSync('src/errors.js', `// Generated from spec/errors.csv by tools/generate.js. Do not edit.\n${code}\n`);
