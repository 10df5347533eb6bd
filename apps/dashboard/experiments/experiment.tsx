import './experiment.css';
import { Navigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { shortId } from '#core/format';
import { Holdup } from '../batches/holdup.js';
import { useProjectPath } from '../data/read.js';
import { useItemId } from '../data/url.js';
import { State } from '../ui/badge.js';
import { ItemLink, SectionLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Loaded, Notice, Warnings } from '../ui/states.js';
import { LIST, Time } from '../ui/text.js';
import { Arms } from './arms.js';
import { Evidence } from './evidence.js';
import { ExperimentActions } from './experiment-actions.js';
import { type Experiment, PURPOSES } from './labels.js';
import { Metrics } from './metrics.js';
import { useEvidenceOverTime, useExperiment, usePairs } from './queries.js';
import { Race } from './race.js';
import { TaskGrid } from './task-grid.js';
import { Verdict } from './verdict.js';

export function ExperimentScreen(): ReactNode {
  const [id, project] = [useItemId(), useProjectPath()];
  // Fetched here and not in the children, so that the three requests run in parallel.
  const [read, overTime, pairs] = [useExperiment(id), useEvidenceOverTime(id), usePairs(id)];
  if (read.data?.purpose === 'rules')
    return <Navigate to="/projects/$name/rules/$id" params={{ ...project, id }} replace />;
  return (
    <Loaded from={read}>
      {(experiment) => (
        <Page
          title={experiment.description}
          facts={<Facts {...experiment} />}
          actions={<ExperimentActions experiment={experiment} />}
        >
          <Verdict experiment={experiment} />
          {!experiment.supersededById && <Caveats {...experiment} />}
          <Metrics experiment={experiment} />
          {experiment.purpose === 'comparison' && <Arms experiment={experiment} />}
          {experiment.raceId && <Race id={experiment.raceId} />}
          <Evidence experiment={experiment} overTime={overTime} />
          {(experiment.pairs > 0 || experiment.status === 'running') && (
            <TaskGrid pairs={pairs} experiment={experiment} />
          )}
        </Page>
      )}
    </Loaded>
  );
}

function Facts({
  purpose,
  generation,
  modification,
  autonomous,
  createdAt,
  continuesId,
}: Experiment): ReactNode {
  return (
    <>
      <span>{PURPOSES[purpose]}</span>
      <SectionLink to="generations" search={{ to: String(generation) }}>
        Generation {generation}
      </SectionLink>
      {modification && (
        <span className="cluster">
          <ItemLink to="modifications" id={modification.id}>
            Layer {modification.layer} modification
          </ItemLink>
          <State is={modification.state} />
        </span>
      )}
      {continuesId && (
        <ItemLink to="experiments" id={continuesId}>
          Continues {shortId(continuesId)}
        </ItemLink>
      )}
      <span>
        Started {autonomous && 'autonomously '}
        <Time at={createdAt} />
      </span>
    </>
  );
}

function Caveats({ status, stale, modification, paused, health, warnings }: Experiment): ReactNode {
  const isOpen = modification?.state === 'proposed' || modification?.state === 'validated';
  return (
    <>
      {isOpen && stale.length > 0 && (
        <Notice tone="warn">
          <strong>Stale.</strong> The {LIST.format(stale)} changed since this began.
        </Notice>
      )}
      {status === 'running' && !paused && <Holdup />}
      <Warnings of={[...health.warnings, ...warnings]} />
    </>
  );
}
