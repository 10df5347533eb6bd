import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/media.types', 'utf8');
const entries = source.trim().split('\n').flatMap((line) => {
  const [type, ...extensions] = line.trim().split(/\s+/);
  return extensions.map((extension) => `  ['${extension}', '${type}'],`);
});
const code = `const types = new Map([\n${entries.join('\n')}\n]);

export function contentType(path) {
  return types.get(path.split('.').pop()) ?? 'application/octet-stream';
}`;

writeFileSync('src/media-types.js', `// Generated from spec/media.types by tools/generate.js. Do not edit.\n${code}\n`);
