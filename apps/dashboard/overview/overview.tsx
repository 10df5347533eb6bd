import type { ReactNode } from 'react';

import { AnomalyRow, AwaitingRow } from '../audit/awaiting.js';
import { Budgets } from '../audit/budgets.js';
import { FrictionTrends } from '../audit/friction-trends.js';
import { isDue, type Report, useReport } from '../audit/report.js';
import { useProject } from '../data/project.js';
import { Badge } from '../ui/badge.js';
import { SectionLink } from '../ui/links.js';
import { Card, Page } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/text.js';
import { LatestChange } from './latest-change.js';
import { LoopCard, LoopControl, useLoop } from './loop.js';
import { Performance } from './performance.js';
import { RunningWork } from './running-work.js';
import { StaleEvidence } from './stale-evidence.js';
import { Tour } from './tour.js';

export function Overview(): ReactNode {
  const project = useProject().data;
  const report = useReport('7d');
  const loop = useLoop();
  if (!project) return null;
  const { generation, frozen, agent } = project;
  return (
    <Page
      title={`Generation ${generation} is live`}
      facts={
        <>
          {frozen && <Badge tone="info">Frozen</Badge>}
          <span>Agent: {'model' in agent && agent.model ? `${agent.kind}, ${agent.model}` : agent.kind}</span>
          <SectionLink to="modifications" search={{ state: 'active' }}>
            What is active
          </SectionLink>
        </>
      }
      actions={loop.data && <LoopControl {...loop.data} />}
    >
      {loop.data && <Tour run={loop.data.latest} />}
      <Loaded from={report}>{(data) => <Needs report={data} />}</Loaded>
      <StaleEvidence />
      <LatestChange />
      <Performance />
      <div className="columns aside">
        <div className="stack">
          <RunningWork />
          {report.data && <FrictionTrends {...report.data} />}
        </div>
        <Card title="Budgets">
          <Loaded from={loop}>{({ budgets }) => <Budgets budgets={budgets} />}</Loaded>
        </Card>
      </div>
      {loop.data && <LoopCard {...loop.data} />}
    </Page>
  );
}

function Needs({ report }: { report: Report }): ReactNode {
  const { awaiting, anomalies, signOffDueAt } = report;
  if (awaiting.length + anomalies.length === 0 && !isDue(report))
    return (
      <Card
        title="Nothing needs you now"
        note={
          <>
            The next <SectionLink to="audit">audit</SectionLink> is due <Time at={signOffDueAt} />. Meanwhile,
            you could <SectionLink to="modifications">try a modification</SectionLink>.
          </>
        }
      />
    );
  return (
    <Card title="Needs you now">
      <ul className="rows">
        {anomalies.map((anomaly, at) => (
          <AnomalyRow key={at} {...anomaly} />
        ))}
        {awaiting.map((item) => (
          <AwaitingRow key={item.modificationId} {...item} />
        ))}
        {isDue(report) && (
          <li>
            <span className="row-tag">
              <Badge tone="warn">Audit</Badge>
            </span>
            <div className="grow">
              A sign-off fell due <Time at={signOffDueAt} />.
            </div>
            <SectionLink to="audit" className="button">
              Open the audit
            </SectionLink>
          </li>
        )}
      </ul>
    </Card>
  );
}
