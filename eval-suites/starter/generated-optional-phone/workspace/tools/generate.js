import { readFileSync, writeFileSync } from 'node:fs';

const source = readFileSync('spec/signup.json', 'utf8');
const checks = Object.entries(JSON.parse(source)).map(([field, { required, maxLength }]) => {
  const missing = required ? `!form.${field} || ` : '';
  return `  if (${missing}form.${field}?.length > ${maxLength}) invalid.push('${field}');`;
});
const code = ['export function invalidFields(form) {', '  const invalid = [];', ...checks, '  return invalid;', '}'].join('\n');

writeFileSync('src/validate.js', `// Generated from spec/signup.json by tools/generate.js. Do not edit.\n${code}\n`);
