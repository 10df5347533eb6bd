import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import { ApiError } from '#api/client/client';
import { messageOf, PawlError } from '#core/errors';
import { visible } from '#core/format';
import { VERSION } from '#core/version';
import { EXIT_ERROR, EXIT_INTERRUPTED } from './command.js';
import { addAsk } from './commands/sessions/ask.js';
import { addAudit } from './commands/audit.js';
import { addAuth } from './commands/setup/auth.js';
import { addChat } from './commands/sessions/chat.js';
import { addMemory } from './commands/sessions/memory.js';
import { addBackup } from './commands/operations/backup.js';
import { addCache } from './commands/operations/cache.js';
import { addChecks } from './commands/checks.js';
import { addCompare } from './commands/compare/compare.js';
import { addDemo } from './commands/setup/demo.js';
import { addDoctor } from './commands/setup/doctor.js';
import { addEval } from './commands/eval.js';
import { addExperiment } from './commands/experiment.js';
import { addHarness } from './commands/harness/harness.js';
import { addInit } from './commands/setup/init.js';
import { addLoop } from './commands/loop.js';
import { addModification } from './commands/modification.js';
import { addPlan } from './commands/plan.js';
import { addRules } from './commands/rules/rules.js';
import { addServe } from './commands/operations/serve.js';
import { addStatus } from './commands/status.js';
import { addToken } from './commands/operations/token.js';
import { addTrial } from './commands/trial.js';
import { note, printJson, Styled } from './output/terminal.js';
import { interrupted } from './server/interrupt.js';
import { useSavedKeys } from './server/saved-keys.js';

// `fetch` and Prisma use WebAssembly, which V8 would optimize almost at once. That costs a command more than it can save.
setFlagsFromString('--wasm-tiering-budget=1000000000');

const program = new Command('pawl')
  .description('Is this change to my agent better? Pawl answers with a controlled experiment.')
  .version(VERSION)
  .showHelpAfterError('Add --help to see how to use it.')
  .configureOutput({ outputError: (text, write) => write(visible(text)) })
  .exitOverride();

const COMMANDS = [
  addDemo,
  addInit,
  addAuth,
  addDoctor,
  addStatus,
  addRules,
  addCompare,
  addPlan,
  addChecks,
  addEval,
  addModification,
  addExperiment,
  addTrial,
  addHarness,
  addLoop,
  addAsk,
  addChat,
  addMemory,
  addAudit,
  addServe,
  addToken,
  addBackup,
  addCache,
];
for (const add of COMMANDS) add(program);
// `pawl auth` must tell a saved key from one of the environment's.
program.hook('preSubcommand', (_program, command) =>
  command.name() === 'auth' ? undefined : useSavedKeys(process.env),
);

// A reader that has seen enough, such as `head`, closes the pipe. The server must still be stopped in order.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

/** `--json` means the same wherever it stands. */
const args = process.argv.slice(2);
const isJson = args.includes('--json');
if (args[0] === '--json') args.push(...args.splice(0, 1));

try {
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_ERROR;
  } else if (interrupted.aborted) {
    process.exitCode = EXIT_INTERRUPTED;
  } else {
    const isExpected = error instanceof PawlError || error instanceof ApiError;
    note([
      new Styled('red', 'Error: '),
      (!isExpected && error instanceof Error && error.stack) || messageOf(error),
    ]);
    if (isJson) printJson({ error: messageOf(error) });
    process.exitCode = EXIT_ERROR;
  }
}
