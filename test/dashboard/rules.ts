import { beforeAll, describe, expect, it, vi } from 'vitest';
import type { TestProject } from '../support/server.js';
import {
  STARTER_FINDINGS,
  STARTER_RULES,
  starterProjectFiles,
  starterSimulator,
} from '../support/starter.js';
import { act, follow, page, see, expectUsable, server, signIn, visit, withWorker } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const AS_TEXT = `${MARKUP}\\u202eevil`;

const { url: baseUrl } = await starterSimulator();
const agent = { kind: 'builtin', provider: 'anthropic', model: 'simulated', baseUrl, simulated: true };
const instructions = `${STARTER_RULES}\n## ${MARKUP}\n\n- Say ${MARKUP}\u202Eevil\n`;

let project: TestProject;
let id: string;
let rules: any[];
beforeAll(async () => {
  project = await server.project(starterProjectFiles(agent, 'AGENTS.md', instructions));
  ({ id } = await project.post('/rules/tests', { concurrency: 4 }));
  const read = () => project.get(`/rules/tests/${id}`);
  await withWorker(() =>
    vi.waitUntil(async () => (await read()).endedAt, { timeout: 300_000, interval: 200 }),
  );
  ({ rules } = await read());
}, 300_000);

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
