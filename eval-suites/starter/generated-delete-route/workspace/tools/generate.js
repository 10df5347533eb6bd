import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/routes.txt', 'utf8');
const routes = source.trim().split('\n').map((line) => {
  const [method, path, handler] = line.trim().split(/\s+/);
  return `  ['${method}', ${new RegExp(`^${path.replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`)}, '${handler}'],`;
});
const code = `const routes = [\n${routes.join('\n')}\n];

export function match(method, path) {
  for (const [verb, pattern, handler] of routes) {
    const found = verb === method && pattern.exec(path);
    if (found) return { handler, params: { ...found.groups } };
  }
  return null;
}`;

writeFileSync('src/router.js', `// Generated from spec/routes.txt by tools/generate.js. Do not edit.\n${code}\n`);
