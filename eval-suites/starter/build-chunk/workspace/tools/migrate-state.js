import { readFileSync, writeFileSync } from 'node:fs';

const { format, channel } = JSON.parse(readFileSync('build-state.json', 'utf8'));
if (format === 1) writeFileSync('build-state.json', `${JSON.stringify({ format: 2, release: { channel } })}\n`);
