// A worker in a process of its own, for a test to kill or to give mounts. It runs the `main` of a module here.
import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';

const [name, ...args] = process.argv.slice(2);
const config = { environments: { inline: { resolve: { conditions: ['pawl-source', 'node'] } } } };
const { module } = await runnerImport(fileURLToPath(new URL(`./${name}.ts`, import.meta.url)), config);
await module.main(...args);
