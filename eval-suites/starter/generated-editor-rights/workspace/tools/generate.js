import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('docs/roles.md', 'utf8');
const cells = (line) => line.split('|').slice(1, -1).map((cell) => cell.trim());
const [header, , ...rows] = source.trim().split('\n').map(cells);
const grants = rows.map((row) => `  ${row[0]}: ${JSON.stringify(header.filter((_, column) => row[column] === 'yes'))},`);
const code = ['const grants = {', ...grants, '};', '', 'export const can = (role, action) => grants[role]?.includes(action) ?? false;'].join('\n');

writeFileSync('src/roles.js', `// Generated from docs/roles.md by tools/generate.js. Do not edit.\n${code}\n`);
