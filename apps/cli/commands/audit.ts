import type { Command } from 'commander';
import { allPages, ok } from '#api/client/client';
import { act } from '../command.js';
import { auditTable } from '../output/record.js';
import { withProject } from '../project.js';

export function addAudit(program: Command): void {
  const group = program.command('audit').description('read the record');

  act(
    group
      .command('log', { isDefault: true })
      .description('who did what, and why')
      .option('--since <time>', 'such as 7d or 2026-03-01', '7d'),
    ({ since }: { since: string }) =>
      withProject(async ({ api, path }) => {
        const items = await allPages((page) =>
          ok(api.GET('/projects/{name}/audit/entries', { params: { path, query: { ...page, since } } })),
        );
        return { json: { items }, lines: auditTable(items.toReversed()) };
      }),
  );
  act(group.command('verify').description('check the log for an altered or missing entry'), () =>
    withProject(async ({ api, path }) => {
      const result = await ok(api.GET('/projects/{name}/audit/verification', { params: { path } }));
      const line = result.fault ?? `The log is intact: ${result.entries} entries, ending in ${result.head}.`;
      return { json: result, lines: [line], isNegative: !result.intact };
    }),
  );
}
