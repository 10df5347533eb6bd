import type { Command } from 'commander';
import { ok } from '#api/client/client';
import { act, reasonOption } from '../command.js';
import { withProject } from '../project.js';

export function addLoop(program: Command): void {
  const group = program.command('loop').description('freeze and unfreeze');

  act(
    group.command('freeze').description('let nothing activate').addOption(reasonOption()),
    ({ reason = 'No reason was given.' }: { reason?: string }) =>
      withProject(async ({ api, path }) => ({
        json: await ok(api.POST('/projects/{name}/freeze', { params: { path }, body: { reason } })),
        lines: [
          `${path.name} is frozen. Nothing activates until \`pawl loop unfreeze\`; rolling back still works.`,
        ],
      })),
  );
  act(
    group.command('unfreeze').description('lift a freeze').addOption(reasonOption()),
    ({ reason }: { reason?: string }) =>
      withProject(async ({ api, path }) => ({
        json: await ok(api.POST('/projects/{name}/unfreeze', { params: { path }, body: { reason } })),
        lines: [`${path.name} is not frozen.`],
      })),
  );
}
