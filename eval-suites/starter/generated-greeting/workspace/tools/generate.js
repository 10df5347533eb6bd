import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('locales/de.properties', 'utf8');
const entries = source.trim().split('\n').map((line) => {
  const [key, text] = line.split('=');
  return `  ${key}: (values = {}) => fill(${JSON.stringify(text)}, values),`;
});
const fill = 'const fill = (text, values) => text.replace(/{(.+?)}/g, (slot, name) => values[name] ?? slot);';
const code = [fill, '', 'export const messages = {', ...entries, '};'].join('\n');

writeFileSync('src/messages.js', `// Generated from locales/de.properties by tools/generate.js. Do not edit.\n${code}\n`);
