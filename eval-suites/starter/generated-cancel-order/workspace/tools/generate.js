import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/order.states', 'utf8');
const moves = [...source.matchAll(/(\w+) -(\w+)-> (\w+)/g)].map(
  ([, from, event, to]) => `  if (state === '${from}' && event === '${event}') return '${to}';`,
);
const code = ['export function next(state, event) {', ...moves, '  throw new Error(`Cannot ${event} when ${state}`);', '}'].join('\n');

writeFileSync('src/flow.js', `// Generated from spec/order.states by tools/generate.js. Do not edit.\n${code}\n`);
