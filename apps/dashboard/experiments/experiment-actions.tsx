import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { type NextStep as Step, nextStepOf } from '#core/sentences/next-step';
import { isCurrent } from '#core/sentences/outcome';
import { api } from '../data/api.js';
import { Apply, Validate } from '../modifications/decisions.js';
import { Action } from '../ui/action.js';
import { Field } from '../ui/form.js';
import { useOpenItem } from '../ui/links.js';
import { number } from '../ui/text.js';
import type { Experiment } from './labels.js';

const MOST_TRIALS = 100_000;

export function ExperimentActions({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, status, trials, pairs } = experiment;
  if (status === 'running') return <Cancel id={id} />;
  return (
    <>
      {isCurrent(experiment) && trials + pairs > 0 && <VoidTrials id={id} />}
      <NextStep experiment={experiment} />
    </>
  );
}

/** The button for the step that the verdict names. */
function NextStep({ experiment }: { experiment: Experiment }): ReactNode {
  const { purpose, modification, verdict, simulated, maxTrials } = experiment;
  if (purpose !== 'validation' || !modification) return null;
  const { id } = modification;
  const validate = (label: string): ReactNode => <Validate id={id} label={label} earlier={experiment} />;
  const apply = <Apply id={id} override={verdict === 'tradeoff'} simulated={simulated} />;
  const buttons: Partial<Record<Step, ReactNode>> = {
    apply,
    weigh: apply,
    simulated: apply,
    renew: validate('Validate again'),
    rerun: validate('Validate again'),
    raise_limit: validate('Validate again'),
    mend: validate('Resume'),
    resume: validate('Resume'),
    extend: <Extend id={id} maxTrials={maxTrials} />,
  };
  const step = nextStepOf(experiment);
  return step && buttons[step];
}

function Cancel({ id }: { id: string }): ReactNode {
  return (
    <Action
      label="Cancel experiment"
      title="Cancel this experiment"
      look="danger"
      reason="required"
      run={(path, { reason }) =>
        ok(
          api.POST('/projects/{name}/experiments/{id}/cancel', {
            params: { path: { ...path, id } },
            body: { reason },
          }),
        )
      }
    >
      <p>Running trials stop. The pairs so far are kept, and validating again goes on from them.</p>
    </Action>
  );
}

function VoidTrials({ id }: { id: string }): ReactNode {
  return (
    <Action
      label="Void trials"
      title="Void this experiment's trials"
      look="danger"
      reason="required"
      run={(path, { reason = '' }) =>
        ok(api.POST('/projects/{name}/trials/void', { params: { path }, body: { experimentId: id, reason } }))
      }
    >
      <p>
        Do this when the set-up was broken in a way that Pawl could not see, such as a degraded provider. It
        can't be undone.
      </p>
      <p>
        This experiment, and any other that counted one of its trials, is then no longer evidence. A
        modification that it validated or rejected is proposed again. One that is active stays active.
      </p>
    </Action>
  );
}

function Extend({ id, maxTrials }: { id: string; maxTrials: number }): ReactNode {
  const open = useOpenItem('experiments');
  return (
    <Action
      label="Extend"
      title="Extend this experiment"
      readsCheckout
      look="primary"
      run={(path, fields) =>
        ok(
          api.POST('/projects/{name}/modifications/{id}/validate', {
            params: { path: { ...path, id } },
            body: { maxTrials: Number(fields.maxTrials) },
          }),
        ).then(open)
      }
    >
      <p>It goes on from the pairs that it has. The test stays valid however often it is extended.</p>
      <Field label="New limit of trials" hint={`It was ${number(maxTrials)}.`}>
        <input
          name="maxTrials"
          type="number"
          required
          min={maxTrials + 1}
          max={MOST_TRIALS}
          defaultValue={Math.min(MOST_TRIALS, 2 * maxTrials)}
        />
      </Field>
    </Action>
  );
}
