import { Fragment, type ReactNode } from 'react';
import { spentText } from '#core/sentences/audit';
import { formatCount } from '#core/format';
import { useUrlParam } from '../data/url.js';
import { Simulated } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { Select } from '../ui/filters.js';
import { Card, Figure, Figures, Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { dateText, Time } from '../ui/text.js';
import { AnomalyRow, AwaitingRow } from './awaiting.js';
import { Budgets } from './budgets.js';
import { Exports } from './exports.js';
import { FrictionTrends } from './friction-trends.js';
import { Predictions } from './predictions.js';
import { ArtifactUse, Decisions, Integrity, Policy } from './record.js';
import { isDue, type Report, useReport } from './report.js';
import { SignOff } from './sign-off.js';
import { WindowGate } from './window-gate.js';

const WINDOWS: Record<string, string> = {
  '1d': 'The last day',
  '7d': 'The last week',
  '30d': 'The last 30 days',
  '90d': 'The last 90 days',
};

export function Audit(): ReactNode {
  const [since = '7d', setSince] = useUrlParam('since');
  const read = useReport(since);
  return (
    <Page
      title="Audit"
      facts={
        read.data && (
          <>
            {dateText(read.data.since)} to {dateText(read.data.until)}
            <Simulated when={read.data.simulated} />
          </>
        )
      }
      actions={
        <>
          <Select
            label="Window"
            options={{ [since]: `Since ${since}`, ...WINDOWS }}
            value={since}
            onChange={setSince}
          />
          <Exports since={since} />
          {read.data && <SignOff report={read.data} />}
        </>
      }
    >
      <Loaded from={read}>
        {(report) => (
          <>
            <Summary report={report} />
            <Attention {...report} />
            <Card title="Changes to the harness" note="Everything in this window, as one diff">
              {report.diff && <WindowGate since={since} />}
              <Diff patch={report.diff} empty="None: it is as it was at the window's start." />
            </Card>
            <Decisions {...report} />
            <Predictions {...report} />
            <div className="columns aside">
              <div className="stack">
                <FrictionTrends {...report} />
                <ArtifactUse {...report} />
              </div>
              <Card title="Budgets">
                <Budgets budgets={report.budgets} />
              </Card>
            </div>
            <Policy />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ report }: { report: Report }): ReactNode {
  const { generations, awaiting, anomalies, lastSignOff, signOffDueAt, spend } = report;
  const made = generations.to - generations.from;
  return (
    <section className="card" aria-label="Summary">
      <Figures>
        <Figure
          label="New generations"
          note={made > 0 ? `from ${generations.from} to ${generations.to}` : `still ${generations.to}`}
        >
          {made}
        </Figure>
        <Figure
          label="Awaiting you"
          note={`and ${anomalies.length === 1 ? '1 anomaly' : `${anomalies.length} anomalies`}`}
        >
          {formatCount(awaiting.length, 'change')}
        </Figure>
        <Figure
          label="Spent"
          note={spend.hasUnknownCost ? 'Some sessions reported no cost' : 'in this window'}
        >
          {spentText(spend.usd, spend.hasUnknownCost)}
        </Figure>
        <Integrity />
        <Figure
          label="Last sign-off"
          note={
            <>
              {lastSignOff && `by ${lastSignOff.actor}; `}
              {isDue(report) ? (
                <strong className="warn toned">due now</strong>
              ) : (
                <>
                  due <Time at={signOffDueAt} />
                </>
              )}
            </>
          }
        >
          {lastSignOff ? <Time at={lastSignOff.at} /> : 'Never'}
        </Figure>
      </Figures>
    </section>
  );
}

function Attention({ awaiting, anomalies }: Report): ReactNode {
  if (awaiting.length + anomalies.length === 0) return null;
  return (
    <Card title="For your attention">
      <ul className="rows">
        {anomalies.map((anomaly, at) => (
          <AnomalyRow key={at} {...anomaly} />
        ))}
        {awaiting.map((item) => (
          <Fragment key={item.modificationId}>
            <AwaitingRow {...item} />
            <li className="attached">
              <Diff patch={item.diff} empty="It changes nothing now." />
            </li>
          </Fragment>
        ))}
      </ul>
    </Card>
  );
}
