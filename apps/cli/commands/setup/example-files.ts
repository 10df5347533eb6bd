export const EXAMPLE_TASK: Record<string, string> = {
  'task.yaml': `prompt: Make slugify() keep digits.
split: holdout
criteria:
  - { id: tests, command: node --test slugify.check.mjs }
`,
  'workspace/slugify.mjs':
    "export const slugify = (text) => text.toLowerCase().match(/[a-z]+/g).join('-');\n",
  'solution/slugify.mjs':
    "export const slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join('-');\n",
  'hidden/slugify.check.mjs': `import assert from 'node:assert/strict';
import { slugify } from './slugify.mjs';

assert.equal(slugify('Top 10 Tips'), 'top-10-tips');
`,
};

export const EXAMPLE_CHANGE = `description: Look for conventions before editing
payload:
  kind: cached_procedure
  title: Conventions first
  body: Read CONVENTIONS.md before any edit.
`;
