import type { ReactNode } from 'react';
import { formatCount } from '#core/format';
import { usageCharged } from '#core/sentences/outcome';
import { progressOf } from '#core/sentences/progress';
import { batchTitle, useBatches } from '../batches/queries.js';
import { Queue } from '../batches/queue.js';
import { useExperiments } from '../experiments/experiment-table.js';
import { Outcome } from '../experiments/labels.js';
import { State } from '../ui/badge.js';
import { ItemLink, SectionLink } from '../ui/links.js';
import { Card, Meter } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { number, spendText } from '../ui/text.js';

export function RunningWork(): ReactNode {
  const experiments = useExperiments({ status: 'running' });
  const batches = useBatches('running');
  const isIdle = experiments.data?.length === 0 && batches.data?.length === 0;
  return (
    <Card
      title="Running work"
      note={
        isIdle && (
          <>
            No experiment or batch is running. See the{' '}
            <SectionLink to="experiments">earlier experiments</SectionLink>.
          </>
        )
      }
    >
      <Loaded from={experiments}>
        {(items) => (
          <ul className="rows">
            {items.map((experiment) => {
              const { id, trials } = experiment;
              const usage = usageCharged(experiment);
              const { share, text } = progressOf(experiment);
              return (
                <li key={id}>
                  <div className="grow">
                    <ItemLink to="experiments" id={id} className="clipped">
                      {experiment.description}
                    </ItemLink>
                    <small>
                      {formatCount(trials, 'trial')} · {text}
                      {usage && ` · ${spendText(usage)}`}
                    </small>
                  </div>
                  <Meter share={share} />
                  <Outcome of={experiment} />
                </li>
              );
            })}
            {batches.data?.map((batch) => (
              <li key={batch.id}>
                <div className="grow">
                  <ItemLink to="batches" id={batch.id} className="clipped">
                    {batchTitle(batch)}
                  </ItemLink>
                  <small>
                    {number(batch.trials)} of {number(batch.planned)} graded
                  </small>
                </div>
                <Meter share={batch.trials / batch.planned} />
                <State is={batch.status} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Queue />
    </Card>
  );
}
