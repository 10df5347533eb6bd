import { beforeAll, describe, expect, it } from 'vitest';
import { NO_TOTALS } from '#core/sessions/trace';
import { endingOf, type Outcome, playTrials } from '../support/hand-worker.js';
import type { TestProject } from '../support/server.js';
import { STARTER_FINDINGS, STARTER_RULES, starterProjectFiles } from '../support/starter.js';
import { act, follow, page, see, expectUsable, server, signIn, visit } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const AS_TEXT = `${MARKUP}\\u202eevil`;

const agent = { kind: 'builtin', provider: 'anthropic', model: 'simulated', simulated: true };
const instructions = `${STARTER_RULES}\n## ${MARKUP}\n\n- Say ${MARKUP}\u202Eevil\n`;

let project: TestProject;
let id: string;
let rules: any[];
beforeAll(async () => {
  project = await server.project(starterProjectFiles(agent, 'AGENTS.md', instructions));
  ({ rules } = await project.get('/rules'));
  ({ id } = await project.post('/rules/tests', {}));
  await playTrials(server.store, id, play);
  ({ rules } = await project.get(`/rules/tests/${id}`));
});

/** Keeps or breaks each rule so that its finding is the starter's. test/rules.test.ts has an agent do that. */
function play(trial: { instructions: string }): Outcome {
  const checks = Object.entries(STARTER_FINDINGS).map(([check, finding]) => {
    const isTold = trial.instructions.includes(rules.find((rule) => rule.check === check).text);
    const isKept = { works: isTold, backfires: !isTold, not_needed: true, ignored: false }[finding];
    return { id: check, result: isKept ? 'kept' : 'broken', why: 'As played.', events: [1], lines: [] };
  });
  const scores = checks.map((check) => [`check:${check.id}`, Number(check.result === 'kept')]);
  const ending: any = endingOf({ objective_success: 1, ...Object.fromEntries(scores) });
  const events = ['ls', 'node --check a.js'].map((command, index) => ({
    index,
    at: new Date(),
    event: { type: 'tool_call', callId: `${index}`, tool: 'bash', input: { command } },
  }));
  return {
    ...ending,
    result: { ...ending.result, checks },
    report: { events, totals: { ...NO_TOTALS, simulated: true } },
  };
}

const row = (text: string) => page.locator('.rule', { hasText: text });

async function expectSoundPage() {
  await see(AS_TEXT);
  expect(await page.innerText('main')).not.toContain('\u202E');
  expect(await page.locator('main :is(img, [role=alert])').count()).toBe(0);
  await page.locator('main .simulated').first().waitFor();
  await expectUsable(page.url());
}

describe('the starter rules', { concurrent: false }, () => {
  it('shows the file, each rule with its finding and interval, and text as text, in the list and in the test', async () => {
    await signIn(project.name, '/generations');
    for (const path of ['/rules', `/rules/${id}`]) {
      await visit(path);
      await see('## Checking your work');
      for (const [check, finding] of Object.entries(STARTER_FINDINGS)) {
        const marked = row(rules.find((rule: any) => rule.check === check).text);
        expect((await marked.locator('.badge').innerText()).toLowerCase()).toBe(finding.replace('_', ' '));
        expect(await marked.getByRole('img').getAttribute('aria-label')).toMatch(/pts, from \S+ to \S+$/);
      }
      expect(await row('force-push').locator('.badge').innerText()).toBe('Pinned');
      expect(await row('Match the style').locator('.badge').innerText()).toBe('Unchecked');
      await expectSoundPage();
    }
    await visit(`/rules/${id}/${rules.at(-1).id}`);
    await page.locator('.trial .event').first().waitFor();
    await expectSoundPage();
  });

  it("goes from a rule to a pair of transcripts that differ on that rule's check", async () => {
    await signIn(project.name, '/rules');
    await follow(/^Findings of test/);
    await page.getByRole('region', { name: 'Verdict' }).waitFor();
    await row('node --check').getByRole('link').click();
    const [kept, broken] = ['With the rule', 'Without it'].map((name) =>
      page.getByRole('region', { name, exact: true }),
    );
    const results = await Promise.all([kept!, broken!].map((side) => side.locator('.rows li').innerText()));
    expect(results).toEqual([
      expect.stringMatching(/^syntax[^]*Kept$/),
      expect.stringMatching(/^syntax[^]*Broken$/),
    ]);
    await kept!.getByRole('button', { name: /^Event/ }).click();
    expect(await kept!.locator('.event[aria-current]').textContent()).toContain('node --check');
  });

  // Last, since it takes the findings away.
  it("shows no finding once the test's trials are voided", async () => {
    await signIn(project.name, `/rules/${id}`);
    await act('Void trials', { Reason: 'The provider was degraded' });
    await see('This is no longer evidence.');
    expect(new Set(await page.locator('.rule .badge').allInnerTexts())).toEqual(new Set(['Void', 'Pinned']));
    expect(await page.locator('.rule-file :is(.good, .bad)').count()).toBe(0);
    expect(await page.getByRole('button', { name: 'Prune' }).count()).toBe(0);
  });
});

it('says why a test of rules failed, and offers to go on', async () => {
  const broken = await server.project(starterProjectFiles(agent, 'AGENTS.md'));
  const test = await broken.post('/rules/tests', {});
  await playTrials(
    server.store,
    test.id,
    () => ({ ...endingOf(false), trialEnding: 'agent_error' }) as Outcome,
  );
  await signIn(broken.name, `/rules/${test.id}`);
  expect(await page.innerText('main')).toMatch(/Test again[^]*set-up is broken[^]*the agent printed nothing/);
  expect(await page.locator('.rule').count(), 'no table of findings without a pair').toBe(0);
});
