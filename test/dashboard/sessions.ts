import { expect, it } from 'vitest';
import { NO_CHARGE } from '#core/money/budgets';
import { NO_TOTALS } from '#core/sessions/trace';
import { keyOf } from '#core/transcripts/entry';
import { ClaimService } from '#governance/workers/claim-service';
import type { SessionOutcome } from '#governance/workers/settle';
import { DONE, simulatedAgent } from '../support/model.js';
import type { TestProject } from '../support/server.js';
import { due, endingOf, LEASE, obedient, playTrials, proveGraders } from '../support/hand-worker.js';
import { projectFiles } from '../support/projects.js';
import {
  act,
  confirm,
  follow,
  page,
  press,
  see,
  seriousFindings,
  server,
  signIn,
  useWorker,
} from './browser.js';
import { newProject } from './projects.js';

/** A transcript in which the agent answers each of these prompts. */
async function imported(project: TestProject, prompts: string[], at?: string) {
  const events = prompts
    .flatMap((text) => [
      { type: 'prompt', text },
      { type: 'model_reply', text: 'Pushed.', usage: null, simulated: false },
    ])
    .map((event, place) => ({ key: keyOf(...prompts, place), at, event }));
  const transcript = `/imports/${keyOf(...prompts)}`;
  await project.post(`${transcript}/events`, {
    origin: { format: 'claude-code', title: prompts[0] },
    events,
  });
  return (await project.post(`${transcript}/finish`)).sessionIds[0];
}

const listed = () => page.getByRole('table', { name: 'Sessions' }).getByRole('link').allInnerTexts();

async function expectFound(search: string, titles: string[]) {
  await page.getByLabel('Search prompts and ids').fill(search);
  await expect.poll(listed, { timeout: 60_000 }).toEqual(titles);
}

it('lists sessions as they happened, and finds one by any of its prompts, by two words or by its id', async () => {
  const project = await newProject();
  const may = await imported(project, ['Mend the parser.', 'Now its 100% coverage.'], '2026-05-01T10:00:00Z');
  await imported(project, ['Mend the lexer, 007.'], '2026-03-01T10:00:00Z');
  await imported(project, ['Write the docs.'], '2026-04-01T10:00:00Z');
  await signIn(project.name, '/sessions');
  expect(await listed()).toEqual(['Mend the parser.', 'Write the docs.', 'Mend the lexer, 007.']);
  await expectFound('COVERAGE mend', ['Mend the parser.']);
  await expectFound('007', ['Mend the lexer, 007.']);
  await expectFound(may, ['Mend the parser.']);

  const titles = async (query: string) =>
    (await project.get(`/sessions?${query}`)).items.map(({ origin }: any) => origin.title);
  expect(await titles('search=%25')).toEqual(['Mend the parser.']);
  expect(await titles('search=pushed')).toEqual([]);
  const { next } = await project.get('/sessions?limit=1');
  expect(await titles(`cursor=${next}`)).toEqual(['Write the docs.', 'Mend the lexer, 007.']);
});

it('lists a chat once, finds it by any prompt, and leads from each prompt to the others', async () => {
  const { agent } = await simulatedAgent(() => DONE);
  const project = await server.project(projectFiles({ agent }));
  const { head } = (await server.store.projects.named(project.name))!;
  const chat = await project.post('/live', { head });
  const prompts = ['Read the parser.', 'Rename its tokens.', 'Thanks.'];
  for (const text of prompts) {
    await project.post(`/live/${chat.id}/messages`, { text });
    await playTrials(server.store, chat.id, obedient);
  }
  await imported(project, ['Write the docs.'], '2026-04-01T10:00:00Z');
  await signIn(project.name, '/sessions');
  expect(await listed()).toEqual(['Read the parser.', 'Write the docs.']);
  await see('A chat of 3 prompts');
  await expectFound('parser tokens', ['Read the parser.']);
  await follow('Read the parser.');
  await follow('Rename its tokens.');
  await page.getByRole('heading', { name: 'Rename its tokens.' }).waitFor();
  expect(await page.locator('.chat a').allInnerTexts()).toEqual(prompts);
  expect(await seriousFindings()).toEqual([]);
});

it("follows a trial's transcript to its last event, and says what ended it", async () => {
  const project = await newProject();
  await proveGraders(server.store, project);
  const batch = await project.post('/batches', { tasks: ['holdout-0'] });
  const [job] = await due(server.store, batch.id);
  const work = new ClaimService(server.store);
  const claim = (await work.claimTrial(job!.id, LEASE))!;
  const lines = (from: number, to: number) => ({
    totals: NO_TOTALS,
    events: Array.from({ length: to - from }, (_, at) => ({
      index: from + at,
      at: new Date(),
      event: { type: 'output', stream: 'stdout', text: `line ${from + at}` } as const,
    })),
  });
  await work.saveProgress(claim, lines(0, 40));
  await signIn(project.name, `/trials/${job!.id}`);
  await see('line 39');
  await work.finish(claim, lines(40, 100), NO_CHARGE, {
    ...endingOf(false),
    trialEnding: 'turn_limit',
  } as SessionOutcome);
  await see('line 99');
  await see('It used all its turns. To allow more, raise budget in task.yaml.');
});

it('reads a session while it runs, and cancels it', async () => {
  await useWorker();
  const project = await newProject();
  const { id } = await project.post('/sessions', { prompt: 'Take your time.' });
  await signIn(project.name, `/sessions/${id}`);
  await see('Reading the task.');
  expect(await project.get(`/sessions/${id}`)).toMatchObject({ status: 'running' });
  await act('Cancel session');
  await see('It was cancelled');
});

it('follows a complaint to its place in a transcript, and flags an event', async () => {
  const project = await newProject();
  const complaint = 'no, I told you not to <b>push</b>';
  const id = await imported(project, ['Fix it.', complaint]);
  await signIn(project.name, '/sessions');
  await see(complaint);
  await follow('See it');
  await press('Flag event 1');
  await confirm('Flag', { 'What should the agent have done?': 'Never push.' });
  await see('Never push.');
  expect((await project.get(`/sessions/${id}/incidents`)).items).toMatchObject([
    { signal: 'flags', event: 1, what: 'Never push.' },
    { signal: 'corrections', event: 2 },
  ]);
  expect(await seriousFindings()).toEqual([]);
});
