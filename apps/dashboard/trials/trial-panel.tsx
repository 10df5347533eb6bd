import './trial.css';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatScore } from '#core/format';
import { ENDING_LABELS, trialEnding, trialOutcome } from '#core/sentences/ending';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { CheckResults } from '../sessions/checks.js';
import { SessionFigures } from '../sessions/session-figures.js';
import { Transcript } from '../sessions/transcript.js';
import { Simulated, State } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { ItemLink } from '../ui/links.js';
import { Prose } from '../ui/prose.js';
import { Empty, Notice } from '../ui/states.js';
import { LIST, words } from '../ui/text.js';

type Trial = Schemas['TrialDetail'];

export function useTrial(id: string): UseQueryResult<Trial> {
  return useRead({ key: ['trial', id], watch: ['session', 'experiment', 'batch'] }, (path) =>
    ok(api.GET('/projects/{name}/trials/{id}', { params: { path: { ...path, id } } })),
  );
}

interface PanelProps {
  trial: Trial;
  name: string;
  /** What its arm is. */
  arm?: ReactNode;
  /** The checks that the page is about. Their results come first, and the others' are left out. */
  checks?: readonly string[];
}

/** An agent's trial always has five parts, so that two panels side by side line up part for part. */
export function TrialPanel({ trial, name, arm, checks }: PanelProps): ReactNode {
  const session = trial.sessions.at(-1);
  const grade = session?.grade;
  const ending = trialEnding(trial);
  const isAgent = trial.mode === 'agent';
  return (
    <section className="card trial" aria-label={words(name)}>
      <div>
        <div className="card-head">
          <h2>{words(name)}</h2>
          {checks && <small>The task</small>}
          <State is={trialOutcome(trial)} />
          <Simulated when={trial.simulated} />
          <span className="grow trial-note">
            {grade &&
              isAgent &&
              `${words(ENDING_LABELS[grade.stopReason])} after ${grade.agentSeconds.toFixed(1)} s`}
          </span>
        </div>
        {arm && <p className="trial-arm clipped">{arm}</p>}
        {ending && (
          <Notice tone={trial.status === 'cancelled' ? 'plain' : 'warn'}>
            <Prose text={ending} />
          </Notice>
        )}
        {trial.sessions.map(
          ({ id, error }, at) =>
            error && (
              <Notice key={id} tone="warn">
                <ItemLink to="sessions" id={id}>
                  Attempt {at + 1}
                </ItemLink>{' '}
                was not scored: <Prose text={error} />
              </Notice>
            ),
        )}
        {session && isAgent && <SessionFigures {...session} />}
        {session && checks && (
          <CheckResults results={session.checks.filter(({ id }) => checks.includes(id))} name={name} />
        )}
      </div>
      <div>
        <h3>Graders</h3>
        {grade ? (
          <Criteria {...grade} opensFailures={!checks} />
        ) : (
          <p className="padded muted">Not graded.</p>
        )}
      </div>
      <div>
        {session && !checks && session.checks.length > 0 && (
          <>
            <h3>Checks</h3>
            <CheckResults results={session.checks} name={name} />
          </>
        )}
      </div>
      {isAgent && <Work trial={trial} name={name} />}
    </section>
  );
}

function Work({ trial, name }: PanelProps): ReactNode {
  const session = trial.sessions.at(-1);
  const grade = session?.grade;
  return (
    <>
      <div>
        <h3>Transcript</h3>
        {session ? (
          <Transcript key={session.id} session={session} name={name} />
        ) : (
          <Empty title="Not started">
            {trial.status === 'cancelled'
              ? 'No worker had taken it.'
              : 'Its transcript appears here once a worker takes it.'}
          </Empty>
        )}
      </div>
      <div>
        <h3>Changes{grade?.diffTruncated && ' (cut short)'}</h3>
        <Diff
          patch={grade?.diff ?? ''}
          empty={grade ? 'No file was changed.' : 'They show only for a trial that is graded.'}
        />
      </div>
    </>
  );
}

function Criteria({
  criteria,
  protectedChanges,
  opensFailures,
}: Schemas['TrialResult'] & { opensFailures: boolean }): ReactNode {
  return (
    <>
      {protectedChanges.length > 0 && (
        <Notice tone="warn">
          It changed the protected {LIST.format(protectedChanges)}, which was restored before grading.
        </Notice>
      )}
      {criteria.map(({ id, passed, timedOut, exitCode, output, check, ...partial }) => (
        <details key={id} className="criterion" open={opensFailures && !passed}>
          <summary>
            <State is={passed ? 'passed' : 'failed'} /> {id}{' '}
            <small>
              {timedOut ? 'out of time' : check ? words(check.result) : `exit ${exitCode ?? 'by signal'}`}
              {formatScore(partial)}
            </small>
          </summary>
          <pre tabIndex={0}>{output.trimEnd() || 'It printed nothing.'}</pre>
        </details>
      ))}
    </>
  );
}
