import { copyFileSync, mkdirSync } from 'node:fs';

mkdirSync('.toolchain', { recursive: true });
copyFileSync('tools/check.js.packed', '.toolchain/check.js');
