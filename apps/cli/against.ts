import { ok } from '#api/client/client';
import { layoutOf } from '#core/agent-files';
import { digestOf } from '#core/digest';
import { InvalidInputError } from '#core/errors';
import { shortId } from '#core/format';
import { composeHarness } from '#core/harness';
import { fingerprintOf, slotOf } from '#core/payloads/payload';
import { type HarnessFiles, readHarnessFiles } from '#formats/harness-files';
import { filesAt, type LoadedProject, owningInstructions, proposalsOf } from '#formats/project';
import { RepositoryFiles } from '#formats/repository-files';
import { type Draft, liveMembers, proposalOf } from './candidate.js';
import { note } from './output/terminal.js';
import { register, type Scope } from './project.js';

export async function harnessFilesAt(revision: string, project: LoadedProject): Promise<HarnessFiles> {
  const { agent } = project.registration;
  return readHarnessFiles(await filesAt(revision, project), agent, layoutOf(agent));
}

/**
 * The project whose live harness is these files. Where the project's own is another, that is a side
 * project named after their digest, so that a second run finds the first one's evidence.
 */
export async function scopeWith(base: HarnessFiles, scope: Scope, project: LoadedProject): Promise<Scope> {
  const { digest } = composeHarness(base.found.map(({ payload }) => payload));
  const holdsBase = async ({ api, path }: Scope): Promise<boolean> =>
    (await ok(api.GET('/projects/{name}/harness', { params: { path } }))).digest === digest;
  const agent = owningInstructions(project.registration.agent);
  if (digestOf(agent) === digestOf(project.registration.agent) && (await holdsBase(scope))) return scope;

  const side = { ...scope, path: { name: `${project.name.slice(0, 80)}.against-${shortId(digest)}` } };
  const { policy } = project.registration;
  // Nobody watches it, so it starts no loop and calls no webhook.
  const quiet = { ...policy, webhook: undefined, loop: { ...policy.loop, everyHours: undefined } };
  const registration = { ...project.registration, agent, policy: quiet, initial: proposalsOf(base) };
  await register(scope.api, { ...project, name: side.path.name, registration });
  if (!(await holdsBase(side))) {
    throw new InvalidInputError(
      `A change was applied in ${side.path.name}. Undo it: PAWL_PROJECT="${side.path.name}" pawl checkpoint restore 1`,
    );
  }
  note(`The baseline is not the live harness, so this is recorded in the side project ${side.path.name}.`);
  return side;
}

/** One draft for each part of the harness in which the checkout differs from the base. */
export async function changesSince(
  base: HarnessFiles,
  { root, registration }: LoadedProject,
): Promise<Draft[]> {
  const { agent } = registration;
  const now = await readHarnessFiles(RepositoryFiles.inFolder(root), agent, layoutOf(agent));
  const broken = now.skipped.filter((reason) => !base.skipped.includes(reason));
  if (broken.length > 0) throw new InvalidInputError(broken.join('\n'));

  const before = new Map(base.found.map((one) => [slotOf(one.payload), one]));
  const drafts: Draft[] = [];
  for (const { path, payload } of now.found) {
    const old = before.get(slotOf(payload));
    before.delete(slotOf(payload));
    if (old && fingerprintOf(old.payload) === fingerprintOf(payload)) continue;
    drafts.push(async () => proposalOf(`${old ? 'Edit' : 'Add'} ${path}`, payload));
  }
  for (const [slot, { path }] of before) {
    drafts.push(async (scope) => {
      const member = (await liveMembers(scope)).find(({ payload }) => slotOf(payload) === slot);
      return proposalOf(`Remove ${path}`, { kind: 'removal', modification: member?.id ?? '' });
    });
  }
  return drafts;
}
