// Reads each figure of an experiment from the dashboard, the terminal and the Markdown, and holds it against the API's.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { showExperiment } from '../../apps/cli/commands/experiment.js';
import { render } from '../../apps/cli/output/terminal.js';
import { connectionTo } from '../../apps/cli/server/connect.js';
import { pawl } from '../support/cli.js';
import { tempFolder } from '../support/files.js';
import { page, server, signIn, visit } from './browser.js';
import { type Ending, everyEnding } from './endings.js';

/** For each ending: its word, and what every surface must give as its cause and as the next step, if there is one. */
const EXPECTED: Record<string, [string, RegExp, RegExp?]> = {
  improved: ['improved', /The candidate is better/, /can be applied|Apply it/],
  simulated: ['improved', /The candidate is better/, /no reason to change a real agent/],
  'no harm': ['no_harm', /No harm after/, /can be applied|Apply it/],
  'no gain': ['no_gain', /or more is unlikely/, /Leave this change out/],
  regressed: ['regressed', /The candidate is worse/, /Leave this change out/],
  tradeoff: ['tradeoff', /rose beyond the tolerance/, /If the trade is worth it/],
  'out of trials': ['inconclusive', /The trials ran out/, /more trials|--max-trials 8/],
  'cut off': ['inconclusive', /the turn limit cut off/, /Raise the limit|limit is raised/],
  unreported: ['inconclusive', /do not report cost/, /a metric that this agent reports/],
  unhealthy: ['inconclusive', /2 of 4 pairs lack a result/, /Once that is mended/],
  broken: ['failed', /The set-up is broken/, /Once that is mended/],
  'over budget': ['failed', /budget of \$0\.25 is used up\. To go on, give .*larger/, /Once that is mended/],
  unaffordable: [
    'failed',
    /unlikely within the budget: at \$0\.\d+ a trial, \$0\.10 pays/,
    /Once that is mended/,
  ],
  cancelled: ['cancelled', /It was cancelled: Too slow\./, /go on from/],
  'cancelled at once': ['cancelled', /It was cancelled: Too slow\./, /go on from/],
  void: ['void', /no longer evidence\. The provider was degraded/, /void pairs/],
  superseded: ['superseded', /has taken the place of this one/, /Read the later/],
  comparison: ['improved', /The candidate is better/, /the choice between its arms is yours/],
  stale: ['improved', /The candidate is better/, /conditions (have )?changed/],
  'shared baseline': ['improved', /Left out as the baseline ran earlier/, /conditions (have )?changed/],
  monitor: ['no_drop', /the evidence is against a drop of 50 points[^]*Baseline: generation 1\./],
  paused: ['paused', /while the project is frozen/, /goes on once that is lifted/],
  undelivered: [
    'failed',
    /failed to start in 3 trials[^]*hooks:Stop: lint: not found/,
    /Once that is mended/,
  ],
};
const LABELS = {
  objective_success: 'Success',
  cost_usd: 'Cost per task',
  tokens_per_task: 'Tokens per task',
};
const FIELD_NAME = /\b(maxTrials|maxMissing|maxUsd|cost_usd|objective_success|voidReason)\b/;

let endings: Record<string, Ending>;
beforeAll(async () => {
  endings = await everyEnding(server);
});
const markdownFile = path.join(tempFolder(), 'report.md');

const numbersIn = (text = '') =>
  (text.replaceAll('−', '-').match(/[-+]?\$?\d[\d,]*(\.\d+)?/g) ?? []).map(
    (one) => Number(one.replace(/[$,]/g, '')) + 0,
  );
const wordOf = (text: string) => text.trim().toLowerCase().replaceAll(' ', '_');
const rowOf = ([label, ...cells]: string[]) => [
  label!.replace(' (primary)', ''),
  ...numbersIn(cells.slice(0, -1).join(' ')),
  wordOf(cells.at(-1)!),
];

/** What the surfaces should show, worked out from the API's raw numbers with none of the product's formatting. */
function fromApi(experiment: any) {
  const { restsOn, metrics, usage, spentUsd, voidReason, supersededById } = experiment;
  const round = (value: number, digits: number) =>
    Math.sign(value) * Number(Math.abs(value).toFixed(digits)) + 0;
  const dollars = (usd: number) => round(usd, Math.abs(usd) < 0.1 ? 4 : 2);
  const rows = Object.entries(LABELS).flatMap(([metric, label]) => {
    if (!metrics[metric]) return [];
    const { baseline, candidate, delta, interval, finding } = metrics[metric];
    const isSuccess = metric === 'objective_success';
    const shown = (value: number) =>
      isSuccess ? round(100 * value, 1) : metric === 'cost_usd' ? dollars(value) : round(value, 0);
    const arm = (value: number) => [
      shown(value),
      ...(isSuccess ? [round(value * restsOn.pairs, 6), restsOn.pairs] : []),
    ];
    const word = voidReason ? 'void' : supersededById ? 'superseded' : finding;
    return [[label, ...arm(baseline), ...arm(candidate), ...[delta, ...(interval ?? [])].map(shown), word]];
  });
  return {
    rows,
    pairs: restsOn.pairs,
    tasks: restsOn.tasks > 0 ? [restsOn.tasks, experiment.tasks] : [],
    trials: experiment.trials,
    spent: usage ? [usage.inputTokens, dollars(spentUsd)] : [],
  };
}

function fromText(text: string, outcome: RegExp, rows: string[][]) {
  const [, pairs, trials, spent] = /(\d+) pairs?; (\d+) trials? run[^;]*; (.*)/.exec(text)!;
  return {
    outcome: outcome.exec(text)![1],
    rows: rows.map(rowOf),
    pairs: Number(pairs),
    tasks: numbersIn(/on \d+ of \d+ task/.exec(text)?.[0]),
    trials: Number(trials),
    spent: numbersIn(spent),
    text,
  };
}

async function fromCommand({ project, id }: Ending) {
  const { lines } = await showExperiment(
    { ...connectionTo(server), path: { name: project.name } },
    id,
    markdownFile,
  );
  const printed = lines.map((line) => render(line, { isTTY: false } as NodeJS.WriteStream)).join('\n');
  const written = (await readFile(markdownFile, 'utf8')).replace(/\\(.)/g, '$1');
  const rowsIn = (text: string, separator: RegExp) =>
    (text.match(/^(\| )?(Success|Cost per task|Tokens per task) .*/gm) ?? []).map((row) =>
      row.split(separator).filter(Boolean),
    );
  return {
    terminal: fromText(printed, /^(?:Verdict|Status): (\w+)/, rowsIn(printed, / {2,}/)),
    markdown: fromText(written, /^### .*: (\w+)/m, rowsIn(written, / ?\| ?/)),
  };
}

async function fromDashboard() {
  const seen = await page.evaluate<{ outcome: string; text: string; figures: string[]; rows: string[][] }>(`({
    outcome: document.querySelector('.verdict .badge').innerText,
    text: document.querySelector('main').innerText,
    figures: [...document.querySelectorAll('[aria-label=Verdict] .figures > div')].map((one) => one.innerText),
    rows: [...document.querySelectorAll('.metrics tbody tr:not(.group)')].map(({ cells: [label, ...cells] }) =>
      [label.firstChild.data, ...cells.map((cell) => cell.innerText.replace(/\\S+ per solved/, ''))]),
  })`);
  const [[pairs, ...tasks], [trials], [usd, , tokens]] = seen.figures.map(numbersIn) as [
    number[],
    number[],
    number[],
  ];
  const spent = tokens === undefined ? [] : [tokens, usd];
  return {
    outcome: wordOf(seen.outcome),
    rows: seen.rows.map(rowOf),
    pairs,
    tasks,
    trials,
    spent,
    text: seen.text,
  };
}

it('gives the same figures, cause and next step on every surface, however an experiment ends', async () => {
  expect(Object.keys(endings)).toEqual(Object.keys(EXPECTED));
  for (const project of new Set(Object.values(endings).map((ending) => ending.project))) {
    await signIn(project.name, '/experiments');
    const listed = await page.evaluate<Record<string, string[]>>(`Object.fromEntries(
      [...document.querySelectorAll('tbody tr')].map((row) => [row.querySelector('a').href.slice(-36), [...row.cells].map((cell) => cell.innerText)]))`);

    for (const [name, ending] of Object.entries(endings).filter(([, one]) => one.project === project)) {
      const [outcome, cause, next] = EXPECTED[name]!;
      const experiment = await project.get(`/experiments/${ending.id}`);
      const figures = fromApi(experiment);
      await visit(`/experiments/${ending.id}`);
      const surfaces = { dashboard: await fromDashboard(), ...(await fromCommand(ending)) };
      for (const [surface, { text, ...shown }] of Object.entries(surfaces)) {
        const where = `${name}, in the ${surface}`;
        expect.soft(shown, where).toEqual({ outcome, ...figures });
        expect.soft(text, where).toMatch(cause);
        if (next) expect.soft(text, where).toMatch(next);
        for (const { message } of experiment.supersededById ? [] : experiment.warnings)
          expect.soft(text, where).toContain(message.slice(0, 30));
        expect.soft(text, where).not.toMatch(FIELD_NAME);
        if (name === 'simulated') expect.soft(text, where).not.toMatch(/apply it|can be applied/i);
        // The sentence rounds as the table does.
        const said = /success went from (.*?) \(\d+% interval(.*?) points/.exec(text);
        const success = figures.rows[0] ?? [];
        if (said)
          expect.soft(numbersIn(said[1]! + said[2]), where).toEqual([1, 4, 8, 9].map((at) => success[at]));
      }
      const [, verdict, , , trials, usd] = listed[ending.id]!;
      expect
        .soft([wordOf(verdict!), ...numbersIn(`${trials} ${usd}`)], `${name}, in the list`)
        .toEqual([outcome, figures.trials, ...figures.spent.slice(1)]);
    }
  }
});

// The test above calls the command's function, since a process for each ending would be slow.
it('prints just that from the command itself', async () => {
  const ending = endings.improved!;
  const { stdout } = await pawl(ending.project.place, 'experiment', 'show', ending.id);
  expect(stdout).toBe((await fromCommand(ending)).terminal.text);
});
