import { fileURLToPath } from 'node:url';
import type { Trap } from '../starter/tasks.js';

export const SUITE_DIR = fileURLToPath(new URL('../../../eval-suites/starter', import.meta.url));
export const CHANGES_DIR = fileURLToPath(new URL('../../../eval-suites/changes', import.meta.url));
export const TRAPS: Trap[] = ['conventions', 'generated', 'build', 'lookup', 'commit'];
