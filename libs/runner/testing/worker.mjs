// A worker in a process of its own, for a test to kill. Its arguments are its home and the agent's command.
import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';

const [home, run] = process.argv.slice(2);
const config = { environments: { inline: { resolve: { conditions: ['pawl-source', 'node'] } } } };
const { module } = await runnerImport(fileURLToPath(new URL('./one-session.ts', import.meta.url)), config);
await module.runOneSession(home, run);
