import { expect, it } from 'vitest';
import { describeAgent } from '#core/agents/config';
import { writeFiles } from '../support/files.js';
import { obedient, paidFor, type Play, playTrials } from '../support/hand-worker.js';
import { HELPFUL, projectFiles, USELESS } from '../support/projects.js';
import {
  act,
  compare,
  confirm,
  idInUrl,
  page,
  press,
  see,
  seriousFindings,
  server,
  signIn,
} from './browser.js';

const gate = { alpha: 0.2, minEffect: 0.5, tolerances: { cost_usd: null, turns_per_task: null } };

it('tries another model, names both arms on its trials, and says what a switch to it makes stale', async () => {
  const agent = { kind: 'builtin', provider: 'anthropic', simulated: true };
  const play: Play = ({ claim: { conditions }, instructions }) =>
    paidFor(
      describeAgent(conditions.agent).endsWith('large') || instructions.includes('magic word'),
      0.02,
      true,
    );
  const playOpenExperiment = async () => {
    await page.getByRole('region', { name: 'Verdict' }).waitFor();
    await playTrials(server.store, idInUrl(), play);
  };
  const files = (model: string) =>
    projectFiles({ name: 'models', agent: { ...agent, model }, policy: { gate } });
  const project = await server.project(files('small'));

  await signIn('models', '/experiments');
  await act('Try a model', { Model: 'large', 'Trials at once': '2' });
  await playOpenExperiment();
  await see('The candidate is better');
  await page.getByRole('row', { name: /^Cost per solved task none solved \$/ }).waitFor();
  await page.getByRole('img', { name: 'Success against the cost of a trial' }).waitFor();
  expect(await seriousFindings()).toEqual([]);
  await page.getByTitle(/^Pair 1:/).click();
  for (const [arm, model] of Object.entries({ Baseline: 'small', Candidate: 'large' }))
    await page
      .getByRole('region', { name: arm, exact: true })
      .getByText(`builtin, anthropic ${model}`)
      .waitFor();

  const { modification } = await compare(project, HELPFUL, { play });
  await project.post(`/modifications/${modification.id}/apply`, {});
  writeFiles(project.folder, files('large'));
  await project.sync();
  await signIn('models');
  await see('The evidence for 1 modification is stale');
  await act('Compare with none', { 'Trials at once': '2' });
  await playOpenExperiment();
  await see('Baseline: no harness. Candidate: generation 2.');
  await see('A gain of 50 points or more is unlikely');
});

it('races two modifications, and ranks them', async () => {
  const project = await server.project(projectFiles({ policy: { gate } }));
  for (const proposal of [HELPFUL, USELESS]) await project.post('/modifications', proposal);
  await signIn(project.name, '/experiments');
  await press('Race');
  for (const name of ['Helpful', 'Useless']) await page.getByLabel(name).check();
  expect(await seriousFindings()).toEqual([]);
  await confirm('Race');
  await page.getByRole('region', { name: 'Its race' }).waitFor();
  for (const { id } of (await project.get('/experiments')).items)
    await playTrials(server.store, id, obedient);
  const rows = page.getByRole('region', { name: 'Its race' }).locator('tbody tr');
  await expect
    .poll(() => rows.allInnerTexts(), { timeout: 90_000 })
    .toEqual([expect.stringMatching(/^Helpful[^]*Improved/), expect.stringMatching(/^Useless[^]*No gain/)]);
});
