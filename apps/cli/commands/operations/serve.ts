import type { Command } from 'commander';
import { type Api, ApiError, ok } from '#api/client/client';
import { ConfigurationError, ConflictError, messageOf } from '#core/errors';
import { loadProject } from '#formats/project';
import { findProjectFile, readProjectName } from '#formats/project-file';
import { act, type Options, report } from '../../command.js';
import { wholeNumber } from '../../options.js';
import { note } from '../../output/terminal.js';
import { register, sendHead } from '../../project.js';
import { type Connection, connectionTo, runningServer } from '../../server/connect.js';
import { closeOrExit, listenForInterrupts } from '../../server/interrupt.js';
import type { Platform } from '../../server/platform.js';
import {
  DEFAULT_PORT,
  DEFAULT_SLOTS,
  runUntilInterrupted,
  type ServiceOptions,
  startService,
} from '../../server/service.js';

export function addServe(program: Command): void {
  act(
    program
      .command('serve')
      .description('run the API, the dashboard and a worker')
      .option('--port <n>', `the port (default: ${DEFAULT_PORT}, or a free one)`, wholeNumber(0, 65_535))
      .option('--host <address>', 'the address to listen on', '127.0.0.1')
      .option(
        '--concurrency <n>',
        "the worker's trials at once; 0 for no worker",
        wholeNumber(0, 256),
        DEFAULT_SLOTS,
      ),
    serve,
  );
  act(
    program
      .command('worker')
      .description('run one more worker')
      .option('--concurrency <n>', 'trials at once', wholeNumber(1, 256), DEFAULT_SLOTS)
      .option('--port <n>', 'serve /health, /ready and /metrics on this port', wholeNumber(0, 65_535))
      .option('--host <address>', 'the address to listen on, with --port', '127.0.0.1'),
    (options: Options & ServiceOptions) =>
      withPlatform('stderr', async (platform) => {
        const { concurrency, host, port } = options;
        const monitor = port === undefined ? undefined : await platform.startMonitor(host, port);
        const worker = await platform.startWorker(concurrency);
        const url = monitor?.url ?? null;
        const lines = [
          `The worker is ready, for ${concurrency} trials at once.${url ? ` Its probes and metrics are at ${url}` : ''}`,
        ];
        report({ json: { concurrency, url }, lines }, options);
        await runUntilInterrupted(worker);
      }),
  );
  act(
    program
      .command('dashboard')
      .description("print a link that signs you in to the running server's dashboard"),
    async () => {
      const address = await runningServer(process.env);
      if (!address) throw new ConfigurationError('No server is running. Start one with `pawl serve`.');
      const file = findProjectFile(process.cwd());
      const dashboard = await signInLink(
        connectionTo(address),
        process.env.PAWL_PROJECT || (file && (await readProjectName(file))),
      );
      return { json: { dashboard }, lines: [dashboard] };
    },
  );
}

export async function withPlatform(
  logTo: 'stderr' | 'file',
  work: (platform: Platform) => Promise<void>,
): Promise<undefined> {
  listenForInterrupts();
  const platform = await (await import('../../server/platform.js')).Platform.open(process.env, logTo);
  try {
    await work(platform);
  } finally {
    await closeOrExit(platform);
  }
}

/** The code rides in the fragment, which a browser sends to no server and no log. */
/** `page` is a path below the project's. */
export async function signInLink(
  { api, url }: Connection,
  project: string | undefined,
  page = '',
): Promise<string> {
  const { code } = await ok(api.POST('/sign-in-codes'));
  return `${url}/${project ? `projects/${encodeURIComponent(project)}${page}` : ''}#code=${code}`;
}

/** Lets the dashboard have the project's files read anew before it spends, as a command would. */
export function serveCheckout(platform: Platform, api: Api, name: string, file: string): void {
  platform.checkouts.set(name, async () => {
    const project = await loadProject(file);
    if (project.name !== name)
      throw new ConflictError(
        `pawl.yaml now names the project ${project.name}. Start the server again to use it.`,
      );
    await register(api, project).catch((error: unknown) => {
      throw error instanceof ApiError ? new ConflictError(error.message) : error;
    });
  });
}

async function serve(options: Options & ServiceOptions): Promise<undefined> {
  const file = findProjectFile(process.cwd());
  const project = file ? await loadProject(file) : undefined;
  return withPlatform('stderr', async (platform) => {
    const { connection, worker } = await startService(platform, options, async ({ api }) => {
      if (!file || !project) return;
      await register(api, project);
      serveCheckout(platform, api, project.name, file);
      await sendHead(api, project).catch((error: unknown) =>
        note(`Sessions can't start yet. ${messageOf(error)}`),
      );
    });
    const { url } = connection;
    const dashboard = await signInLink(connection, project?.name);
    const lines = [
      `Pawl is serving ${project?.name ?? 'its projects'} at ${url}`,
      `Dashboard: ${dashboard}`,
      `API: ${url}/api/docs`,
    ];
    report({ json: { url, dashboard, project: project?.name ?? null }, lines }, options);
    const { followSessions } = await import('../../transcripts/follow.js');
    const following =
      project && followSessions({ ...connection, path: { name: project.name } }, project.root);
    await Promise.all([runUntilInterrupted(worker), following]);
  });
}
