import type { ReactNode } from 'react';
import { allPages, ok, type Schemas } from '#api/client/client';
import { formatCount, formatRate, formatUsd, visible } from '#core/format';
import { SPLITS, StartBatch } from '../batches/start-batch.js';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { useUrlChoice, useUrlParam } from '../data/url.js';
import { Trials } from '../trials/trial-table.js';
import { Badge, Simulated, State, toneOf } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { Search, Segments } from '../ui/filters.js';
import { SectionLink } from '../ui/links.js';
import { Card, Meter, Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { LIST, number } from '../ui/text.js';
import { Power } from './power.js';

type Task = Schemas['TaskRecord'];

const PROMPT_LENGTH = 200;
const SHOWN = { ...SPLITS, flaky: 'Flaky', everybody_passes: 'Always passes', nobody_passes: 'Always fails' };

const rateOf = ({ passed, trials }: Task): number | undefined => (trials > 0 ? passed / trials : undefined);

const COLUMNS: Column<Task>[] = [
  {
    header: 'Task',
    look: 'main',
    sortBy: ({ id }) => id,
    cell: ({ id, prompt, flaky, extreme, isReplay }) => (
      <>
        <SectionLink to="suite" search={{ task: id }}>
          {visible(id)}
        </SectionLink>{' '}
        {isReplay && <Badge tone="plain">Replay</Badge>}
        {flaky && <State is="flaky" />}
        {extreme && <Badge tone={toneOf(extreme)}>{SHOWN[extreme]}</Badge>}
        <small className="clipped one-line">{visible(prompt.slice(0, PROMPT_LENGTH))}</small>
      </>
    ),
  },
  { header: 'Split', sortBy: ({ split }) => split, cell: ({ split }) => SPLITS[split] },
  {
    header: 'Pass rate',
    look: 'number minor',
    sortBy: rateOf,
    cell: (task) => {
      const rate = rateOf(task);
      if (rate === undefined) return <span className="muted">Not tried</span>;
      return (
        <span className="rate">
          <Meter share={rate} />
          {formatRate(rate)}
        </span>
      );
    },
  },
  {
    header: 'Passed',
    look: 'number',
    sortBy: ({ trials }) => trials,
    cell: ({ passed, trials }) => (trials > 0 ? `${number(passed)} of ${number(trials)}` : '—'),
  },
  {
    header: 'Mean cost',
    look: 'number minor',
    sortBy: ({ meanCostUsd }) => meanCostUsd ?? undefined,
    cell: ({ meanCostUsd }) => (meanCostUsd === null ? '—' : formatUsd(meanCostUsd)),
  },
];

export function Suite(): ReactNode {
  const [taskId] = useUrlParam('task');
  const read = useRead({ key: ['tasks'], watch: ['project'], polled: true, verbatim: true }, (path) =>
    allPages((query) => ok(api.GET('/projects/{name}/tasks', { params: { path, query } }))),
  );
  return (
    <Loaded from={read}>
      {(tasks) => {
        const task = tasks.find(({ id }) => id === taskId);
        return task ? <TaskScreen {...task} /> : <AllTasks tasks={tasks} />;
      }}
    </Loaded>
  );
}

function AllTasks({ tasks }: { tasks: Task[] }): ReactNode {
  const [shown, setShown] = useUrlChoice('show', SHOWN);
  const [search, setSearch] = useUrlParam('search');
  const rows = tasks.filter(
    ({ id, prompt, split, flaky, extreme }) =>
      (!shown || [split, extreme, flaky && 'flaky'].includes(shown)) &&
      (!search || `${id} ${prompt}`.toLowerCase().includes(search.trim().toLowerCase())),
  );
  const counts = Object.keys(SPLITS).map(
    (name) => `${number(tasks.filter(({ split }) => split === name).length)} ${name}`,
  );
  const empty =
    tasks.length > 0 ? (
      <Empty title="None matches">Search for other words, or choose All.</Empty>
    ) : (
      <Empty title="The suite has no task">
        Add task folders to it, or mine some from your history with <Command>eval mine</Command>.
      </Empty>
    );
  return (
    <Page
      title="Suite"
      facts={
        <>
          {formatCount(tasks.length, 'task')}: {LIST.format(counts)}.
          <Simulated when={useProject().data?.simulated} />
        </>
      }
      actions={<StartBatch />}
    >
      {tasks.some(({ split }) => split === 'holdout') && <Power />}
      <Card
        title="Tasks"
        note="Under the live harness. A flaky task has both passed and failed."
        actions={
          <>
            <Segments label="Tasks to show" any="All" options={SHOWN} value={shown} onChange={setShown} />
            <Search label="Search tasks" value={search} onChange={setSearch} />
          </>
        }
      >
        <Table
          label="Tasks"
          rows={rows}
          columns={tasks.some(({ meanCostUsd }) => meanCostUsd !== null) ? COLUMNS : COLUMNS.slice(0, -1)}
          empty={empty}
        />
      </Card>
    </Page>
  );
}

function TaskScreen({ id, split, prompt, criteria, passed, trials, extreme, flaky }: Task): ReactNode {
  return (
    <Page
      title={visible(id)}
      above={<SectionLink to="suite">← Suite</SectionLink>}
      facts={
        <>
          <span>{SPLITS[split]} split</span>
          <span>
            {number(passed)} of {formatCount(trials, 'trial')} passed under the live harness
          </span>
          {flaky && <State is="flaky" />}
          {extreme && <Badge tone={toneOf(extreme)}>{SHOWN[extreme]}</Badge>}
        </>
      }
      actions={<StartBatch taskId={id} />}
    >
      <Card title="Prompt" note={`Graded by ${visible(LIST.format(criteria))}`}>
        <pre className="padded">{visible(prompt)}</pre>
      </Card>
      <Trials filter={{ taskId: id }} />
    </Page>
  );
}
