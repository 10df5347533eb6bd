import { beforeAll, describe, expect, it } from 'vitest';
import { LAYER_CASES, LAYER_TASK } from '#agent/testing/layer-cases';
import { DONE, simulatedAgent } from './support/model.js';
import { procedure, projectFiles } from './support/projects.js';
import { startServer, type TestProject } from './support/server.js';

let project: TestProject;
let model: Awaited<ReturnType<typeof simulatedAgent>>;

beforeAll(async () => {
  model = await simulatedAgent(() => DONE);
  const workspace = Object.entries(LAYER_TASK.workspace).map(([name, content]) => [
    `suite/task/workspace/${name}`,
    content,
  ]);
  project = await (
    await startServer()
  ).project({
    ...projectFiles({ agent: model.agent, tasks: {} }),
    ...Object.fromEntries(workspace),
    'suite/task/task.yaml': JSON.stringify({
      prompt: LAYER_TASK.prompt,
      criteria: [{ id: 'none', command: 'true' }],
    }),
  });
});

async function trial() {
  model.requests.length = 0;
  expect(await project.ended(`/batches/${(await project.post('/batches')).id}`)).toMatchObject({ trials: 1 });
  return [...model.requests];
}

async function activate(proposal: object) {
  const { id, awaitsApproval } = await project.post('/modifications', proposal);
  if (awaitsApproval) await project.post(`/modifications/${id}/approve`);
  return project.post(`/modifications/${id}/apply`, { override: true, reason: 'To see its effect' });
}

const bodies = (requests: typeof model.requests) => requests.map(({ body }) => JSON.stringify(body));
const rollBack = () => project.post('/rollback', { generation: 1, reason: 'To see it gone' });

describe('through the API, the store and the queue', () => {
  it.each(LAYER_CASES.map((layerCase) => [layerCase.payload.kind, layerCase] as const))(
    'a %s takes effect, and a rollback undoes it to the byte',
    async (_kind, layerCase) => {
      model.model = layerCase.model;
      const before = await trial();
      await activate({ description: layerCase.description, payload: layerCase.payload });
      const during = await trial();
      await rollBack();
      expect([layerCase.observe(before), layerCase.observe(during)]).toEqual([
        layerCase.without,
        layerCase.with,
      ]);
      expect(bodies(await trial())).toEqual(bodies(before));
    },
  );

  it('a removal takes a modification out, in its layer, and reverting it brings that back', async () => {
    model.model = () => DONE;
    const bare = await trial();
    const { id } = await activate({
      description: 'Rules',
      payload: { kind: 'system_prompt', body: 'Be brief.' },
    });
    const withRules = await trial();
    const removal = await activate({
      description: 'No rules',
      payload: { kind: 'removal', modification: id },
    });
    expect(removal.layer).toBe('D');
    expect(bodies(await trial())).toEqual(bodies(bare));
    await project.post(`/modifications/${removal.id}/revert`);
    expect(bodies(await trial())).toEqual(bodies(withRules));
    expect(bodies(withRules)).not.toEqual(bodies(bare));
    await rollBack();
  });

  it('reverting a new version brings back the one that it replaced', async () => {
    const [first, second] = [
      await activate(procedure('Same title', 'Old.')),
      await activate(procedure('Same title', 'New.')),
    ];
    const active = async () => (await project.get('/harness')).modifications.map(({ id }: any) => id);
    expect(await active()).toEqual([second.id]);
    await project.post(`/modifications/${second.id}/revert`);
    expect(await active()).toEqual([first.id]);
  });
});
