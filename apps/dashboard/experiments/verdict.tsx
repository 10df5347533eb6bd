import './experiment.css';
import type { ReactNode } from 'react';
import { NEXT_STEPS, nextStepOf } from '#core/sentences/next-step';
import {
  armsSentence,
  basisOf,
  outcomeOf,
  outcomeSentences,
  pairsUsed,
  trialNotes,
  usageCharged,
} from '#core/sentences/outcome';
import { formatCount, formatUsd } from '#core/format';
import { Simulated, toneOf } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Figure, Figures } from '../ui/page.js';
import { Prose } from '../ui/prose.js';
import { number, spendNote, spendText } from '../ui/text.js';
import { type Experiment, Outcome } from './labels.js';

interface VerdictProps {
  experiment: Experiment;
  /** The next step, for an experiment that has findings in place of a verdict. */
  advice?: string;
}

export function Verdict({ experiment, advice }: VerdictProps): ReactNode {
  const { simulated, purpose, restsOn, tasks, trials, maxTrials, maxUsd } = experiment;
  const usage = usageCharged(experiment);
  return (
    <section className="card" aria-label="Verdict">
      <div className={`verdict ${toneOf(outcomeOf(experiment))}`}>
        <div className="cluster" role="status">
          <Outcome of={experiment} />
          <Simulated when={simulated} />
          {simulated && <small>This shows nothing about real models.</small>}
        </div>
        {outcomeSentences(experiment).map((text) => (
          <Cause key={text} text={text} />
        ))}
        <NextStep experiment={experiment} advice={advice} />
        <small>
          {[
            ...(purpose === 'rules' || purpose === 'validation' ? [] : [armsSentence(experiment)]),
            ...basisOf(experiment),
          ].join(' ')}
        </small>
      </div>
      <Figures>
        <Figure
          label="Pairs used"
          note={restsOn && restsOn.tasks > 0 && `on ${restsOn.tasks} of ${formatCount(tasks, 'task')}`}
        >
          {number(pairsUsed(experiment))}
        </Figure>
        <Figure
          label="Trials run"
          note={[`limit ${number(maxTrials)}`, ...trialNotes(experiment)].join('; ')}
        >
          {number(trials)}
        </Figure>
        <Figure label="Spent" note={`limit ${formatUsd(maxUsd)}; ${spendNote(usage)}`}>
          {spendText(usage)}
        </Figure>
        <Health {...experiment} />
      </Figures>
    </section>
  );
}

/** Any lines after the first are what an agent or a grader printed. */
function Cause({ text }: { text: string }): ReactNode {
  const [sentence = '', ...printed] = text.split('\n');
  return (
    <>
      <p className="lead">
        <Prose text={sentence} />
      </p>
      {printed.length > 0 && <pre tabIndex={0}>{printed.join('\n')}</pre>}
    </>
  );
}

function NextStep({ experiment, advice }: VerdictProps): ReactNode {
  const step = nextStepOf(experiment);
  const { supersededById } = experiment;
  const text = step ? NEXT_STEPS[step] : advice;
  if (!text) return null;
  return (
    <p>
      <strong>Next.</strong>{' '}
      {supersededById ? (
        <ItemLink to="experiments" id={supersededById}>
          {text}
        </ItemLink>
      ) : (
        text
      )}
    </p>
  );
}

function Health({ health: { healthy, missingPairs }, pairs, voidReason, status }: Experiment): ReactNode {
  if (status === 'failed')
    return (
      <Figure label="Health" note="it could not go on">
        <span className="bad toned">Stopped short</span>
      </Figure>
    );
  if (voidReason)
    return (
      <Figure label="Health" note="its trials do not count">
        Voided
      </Figure>
    );
  if (pairs === 0)
    return (
      <Figure label="Health" note="no pair has been counted">
        —
      </Figure>
    );
  return (
    <Figure
      label="Health"
      note={
        missingPairs === 0
          ? 'no pair lacks a result'
          : `no result in ${missingPairs} of ${formatCount(pairs, 'pair')}`
      }
    >
      {healthy ? 'Sound' : <span className="bad toned">Unsound</span>}
    </Figure>
  );
}
