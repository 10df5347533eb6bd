import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { differs, useExperiment, usePairs } from '../experiments/queries.js';
import { ItemLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded, Loading } from '../ui/states.js';
import { number } from '../ui/text.js';
import { TrialPanel, useTrial } from './trial-panel.js';

type Pair = Schemas['Pair'];

const ROUTE = '/projects/$name/experiments/$id/pairs/$pair';

export function PairScreen(): ReactNode {
  const { id, pair: place } = useParams({ from: ROUTE });
  const experiment = useExperiment(id).data;
  const read = usePairs(id);
  return (
    <Loaded from={read}>
      {(pairs) => {
        const pair = pairs.find(({ index }) => index + 1 === Number(place));
        if (!pair && read.isFetching) return <Loading />;
        if (!pair)
          return (
            <Empty title="There is no such pair">
              Choose one from{' '}
              <ItemLink to="experiments" id={id}>
                the experiment
              </ItemLink>
              .
            </Empty>
          );
        const differing = pairs.filter(differs);
        return (
          <Page
            title={pair.taskId}
            above={
              <ItemLink to="experiments" id={id} className="clipped">
                ← {experiment ? experiment.description : 'Experiment'}
              </ItemLink>
            }
            facts={`Pair ${number(pair.index + 1)} of ${number(pairs.length)}${pair.counted ? '' : ', not counted'}. ${summaryOf(pair)}${pair.isShared ? ' The baseline trial ran in an earlier experiment.' : ''}`}
            actions={
              <>
                <Step to={differing.findLast(({ index }) => index < pair.index)}>Previous difference</Step>
                <Step to={differing.find(({ index }) => index > pair.index)}>Next difference</Step>
              </>
            }
          >
            <div className="columns">
              <Arm id={pair.baseline.id} name="baseline" arm={experiment?.armNames.baseline} />
              <Arm id={pair.candidate.id} name="candidate" arm={experiment?.armNames.candidate} />
            </div>
          </Page>
        );
      }}
    </Loaded>
  );
}

function summaryOf(pair: Pair): string {
  if (differs(pair) === null) return 'It lacks a result.';
  if (differs(pair)) return `Only the ${pair.candidate.passed ? 'candidate' : 'baseline'} passed.`;
  return pair.candidate.passed ? 'Both passed.' : 'Both failed.';
}

function Step({ to, children }: { to: Pair | undefined; children: ReactNode }): ReactNode {
  return to ? (
    <Link from={ROUTE} to="." params={{ pair: String(to.index + 1) }} className="button">
      {children}
    </Link>
  ) : (
    <button className="button" disabled>
      {children}
    </button>
  );
}

function Arm({ id, name, arm }: { id: string; name: string; arm?: string }): ReactNode {
  return <Loaded from={useTrial(id)}>{(trial) => <TrialPanel trial={trial} name={name} arm={arm} />}</Loaded>;
}
