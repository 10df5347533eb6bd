// Runs the `main` of a module here in a process of its own, for a test to give it mounts.
import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';

const [name, ...args] = process.argv.slice(2);
const config = { environments: { inline: { resolve: { conditions: ['pawl-source', 'node'] } } } };
const { module } = await runnerImport(fileURLToPath(new URL(`./${name}.ts`, import.meta.url)), config);
await module.main(...args);
