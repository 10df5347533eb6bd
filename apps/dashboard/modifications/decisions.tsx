import { type ReactNode, useId, useState } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { NEXT_STEPS } from '#core/sentences/next-step';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { Action, type Run } from '../ui/action.js';
import { Command } from '../ui/command.js';
import { Diff } from '../ui/diff.js';
import { BudgetField } from '../experiments/budget-field.js';
import { ConcurrencyField } from '../ui/form.js';
import { useOpenItem } from '../ui/links.js';
import { Loaded, Notice } from '../ui/states.js';
import { number } from '../ui/text.js';
import { useModification } from './queries.js';

function decide(decision: 'approve' | 'reject' | 'revert', id: string): Run {
  return (path, { reason }) =>
    ok(
      api.POST(`/projects/{name}/modifications/{id}/${decision}`, {
        params: { path: { ...path, id } },
        body: { reason },
      }),
    );
}

/** Shown in the dialogs that approve or apply a change, so that nobody does so unseen. */
function ChangeDiff({ id }: { id: string }): ReactNode {
  return (
    <Loaded from={useModification(id)}>
      {({ diff }) => <Diff patch={diff} empty="It changes nothing." />}
    </Loaded>
  );
}

interface ValidateProps {
  id: string;
  label?: string;
  /** The experiment that it goes on from. */
  earlier?: Schemas['Experiment'];
}

export function Validate({ id, label = 'Validate', earlier }: ValidateProps): ReactNode {
  const open = useOpenItem('experiments');
  const usual = useProject().data?.policy.gate?.maxTrials;
  const maxTrials = usual && Math.max(usual, earlier?.maxTrials ?? 0);
  return (
    <Action
      label={label}
      title="Run its experiment"
      readsCheckout
      look="primary"
      run={(path, { concurrency, maxUsd }) =>
        ok(
          api.POST('/projects/{name}/modifications/{id}/validate', {
            params: { path: { ...path, id } },
            body: { concurrency: Number(concurrency), maxUsd: maxUsd ? Number(maxUsd) : undefined },
          }),
        ).then(open)
      }
    >
      <p>
        Paired trials run on the holdout until there is a verdict
        {maxTrials && `, at most ${number(maxTrials)}`}. You pay for each. Earlier trials of the same question
        are reused.
      </p>
      <div className="cluster fields">
        <BudgetField earlier={earlier} />
        <ConcurrencyField start={earlier?.concurrency} />
      </div>
    </Action>
  );
}

interface ApplyProps {
  id: string;
  override: boolean;
  /** Whether its evidence came from the simulator. */
  simulated?: boolean;
}

export function Apply({ id, override: needsOverride, simulated }: ApplyProps): ReactNode {
  // An open dialog stays what it was opened as, so that evidence that goes stale never turns it into an override.
  const [openedAs, setOpenedAs] = useState<boolean>();
  const override = openedAs ?? needsOverride;
  return (
    <Action
      label={override ? 'Apply by override' : 'Apply'}
      title={override ? 'Apply it without evidence that holds' : 'Apply this modification'}
      look={override ? 'danger' : simulated ? undefined : 'primary'}
      readsCheckout
      reason={override ? 'required' : 'optional'}
      onToggle={(isOpen) => setOpenedAs(isOpen ? needsOverride : undefined)}
      run={(path, { reason }) =>
        ok(
          api.POST('/projects/{name}/modifications/{id}/apply', {
            params: { path: { ...path, id } },
            body: { override, reason },
          }),
        )
      }
    >
      {override && (
        <Notice tone="warn">
          The gate has not admitted it as things stand. The record will say that you overrode it.
        </Notice>
      )}
      {!override && needsOverride && (
        <Notice tone="bad">Its evidence no longer holds. Go back, and validate it again.</Notice>
      )}
      {simulated && <Notice tone="warn">{NEXT_STEPS.simulated}</Notice>}
      <p>It becomes active in a new generation. You can revert it at any time.</p>
      <ChangeDiff id={id} />
    </Action>
  );
}

export function Approve({ id, layer }: Pick<Schemas['Modification'], 'id' | 'layer'>): ReactNode {
  // Only a clone can show that the uploaded files are those of the commit that was reviewed.
  if (layer === 'G')
    return (
      <p className="muted small">
        Approve in a clone: <Command>modification approve {shortId(id)}</Command>
      </p>
    );
  return (
    <Action
      label="Approve"
      title="Approve exactly this change"
      look="primary"
      reason="optional"
      run={decide('approve', id)}
    >
      <p>
        Trying a change in this layer runs it, so it needs your approval first. It still has to be validated.
      </p>
      <ChangeDiff id={id} />
    </Action>
  );
}

export function Veto({ id }: { id: string }): ReactNode {
  return (
    <Action
      label="Veto"
      title="Veto this modification"
      look="danger"
      reason="required"
      run={decide('reject', id)}
    >
      <p>It is rejected, and its experiment stops. You can propose it again later.</p>
    </Action>
  );
}

export function Revert({ id }: { id: string }): ReactNode {
  return (
    <Action
      label="Revert"
      title="Revert this modification"
      look="danger"
      reason="required"
      run={decide('revert', id)}
    >
      <p>A new generation leaves it out, and brings back what it replaced.</p>
      <RevertDiff id={id} />
    </Action>
  );
}

function RevertDiff({ id }: { id: string }): ReactNode {
  // Nothing is watched, since a read just after the revert would be refused.
  const preview = useRead({ key: ['revert', id, useId()], watch: [] }, (path) =>
    ok(api.GET('/projects/{name}/modifications/{id}/revert', { params: { path: { ...path, id } } })),
  );
  return <Loaded from={preview}>{({ diff }) => <Diff patch={diff} empty="It changes nothing." />}</Loaded>;
}

export function ProposeAgain({ id }: { id: string }): ReactNode {
  const open = useOpenItem('modifications');
  const run: Run = async (path) => {
    // Read afresh, since what is on the screen has its control characters escaped.
    const { description, payload, metric, goal } = await ok(
      api.GET('/projects/{name}/modifications/{id}', { params: { path: { ...path, id } } }),
    );
    const body = { description, payload, metric, goal, parent: id };
    return open(await ok(api.POST('/projects/{name}/modifications', { params: { path }, body })));
  };
  return (
    <Action label="Propose again" title="Propose the same change again" run={run}>
      <p>It becomes a new proposal, which you can validate and apply.</p>
      <ChangeDiff id={id} />
    </Action>
  );
}
