import { type ReactNode, useState } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { estimateText } from '#core/sentences/batch';
import { api, errorText } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Action } from '../ui/action.js';
import { ConcurrencyField, Field, Options } from '../ui/form.js';
import { useOpenItem } from '../ui/links.js';

type Split = Schemas['TaskRecord']['split'];

const PURPOSES = {
  solve: 'Solve: the agent works on each task',
  check: 'Check: grade each task as it starts, and solved',
  replay: 'Replay: the agent takes over at each recorded mistake',
};
export const SPLITS: Record<Split, string> = {
  train: 'Train',
  holdout: 'Holdout',
  probe: 'Probe',
};

/** With `taskId`, the batch runs only that task. */
export function StartBatch({ taskId }: { taskId?: string }): ReactNode {
  const open = useOpenItem('batches');
  return (
    <Action
      label="Start a batch"
      title="Start a batch on the live harness"
      readsCheckout
      look="primary"
      run={(path, { purpose, split, repeat, concurrency }) =>
        ok(
          api.POST('/projects/{name}/batches', {
            params: { path },
            body: {
              purpose: purpose as keyof typeof PURPOSES,
              split: split as keyof typeof SPLITS | undefined,
              tasks: taskId ? [taskId] : undefined,
              repeat: Number(repeat),
              concurrency: Number(concurrency),
            },
          }),
        ).then(open)
      }
    >
      <BatchFields taskId={taskId} />
    </Action>
  );
}

function BatchFields({ taskId }: { taskId?: string }): ReactNode {
  const [purpose, setPurpose] = useState('solve');
  const [split, setSplit] = useState<Split>();
  const [repeat, setRepeat] = useState(1);
  return (
    <>
      <Field label="Purpose" hint="You pay for each trial that solves. A check runs no agent.">
        <select name="purpose" onChange={({ target }) => setPurpose(target.value)}>
          <Options of={PURPOSES} />
        </select>
      </Field>
      {!taskId && (
        <Field label="Split">
          <select
            name="split"
            onChange={({ target }) => setSplit((target.value || undefined) as Split | undefined)}
          >
            <Options of={{ '': 'All tasks', ...SPLITS }} />
          </select>
        </Field>
      )}
      <div className="cluster fields">
        <Field label="Trials of each task">
          <input
            name="repeat"
            type="number"
            required
            min={1}
            max={100_000}
            defaultValue={1}
            onChange={({ target }) => setRepeat(Number(target.value))}
          />
        </Field>
        <ConcurrencyField />
      </div>
      {purpose === 'solve' && <Estimate split={split} task={taskId} repeat={repeat} />}
    </>
  );
}

function Estimate({ repeat, ...query }: { split?: Split; task?: string; repeat: number }): ReactNode {
  const { data, error } = useRead(
    { key: ['batch-estimate', query], watch: ['project'], polled: true },
    (path) => ok(api.GET('/projects/{name}/batches/estimate', { params: { path, query } })),
  );
  if (!data) return <p role="status">{error ? errorText(error) : 'Working out the cost…'}</p>;
  return <p role="status">{estimateText(data, repeat)}</p>;
}
