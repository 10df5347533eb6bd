import { afterAll } from 'vitest';
import { cleanUp } from './files.js';

// Vitest runs this anew for each test file. Any other module is loaded once for many files.
afterAll(cleanUp);
