import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { undoingIn } from '#core/sentences/audit';
import { metricLabel, shortId } from '#core/format';
import { useMayPropose } from '../data/project.js';
import { useItemId } from '../data/url.js';
import { ExperimentTable, useExperiments } from '../experiments/experiment-table.js';
import { State } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { ItemLink, SectionLink } from '../ui/links.js';
import { Card, Details, Page } from '../ui/page.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Time, words } from '../ui/text.js';
import { Apply, Approve, ProposeAgain, Revert, Validate, Veto } from './decisions.js';
import { LAYERS, useModification } from './queries.js';

type Modification = Schemas['ModificationDetail'];

export function ModificationScreen(): ReactNode {
  return (
    <Loaded from={useModification(useItemId())}>
      {(modification) => {
        const { id, description, state, layer, kind, diff, awaitsApproval, evidenceFault } = modification;
        return (
          <Page
            title={description}
            facts={
              <>
                <State is={state} />
                <span>{words(kind)}</span>
                <span>Layer {LAYERS[layer]}</span>
                <code>{shortId(id)}</code>
              </>
            }
            actions={<Decisions {...modification} />}
          >
            {awaitsApproval && (
              <Notice tone="warn">
                <strong>Needs approval.</strong> Trying a change in layer {layer} runs it, so no trial starts
                until an operator approves.
              </Notice>
            )}
            {state === 'validated' && evidenceFault && <Notice tone="warn">{evidenceFault}</Notice>}
            {(state === 'proposed' || state === 'validated') &&
              modification.replaces.map((old) => (
                <Notice key={old.id} tone="info">
                  <span>
                    Applying it retires{' '}
                    <ItemLink to="modifications" id={old.id}>
                      {old.description}
                    </ItemLink>
                    , which has the same title, name or place.
                  </span>
                </Notice>
              ))}
            <Evidence id={modification.partOfId ?? id} />
            <div className="columns aside">
              <div className="stack">
                <Card title="What it changes">
                  <Diff patch={diff} empty="Nothing: the live harness holds the same already." />
                </Card>
                <History {...modification} />
              </div>
              <Origin {...modification} />
            </div>
          </Page>
        );
      }}
    </Loaded>
  );
}

function Decisions({
  id,
  layer,
  state,
  partOfId,
  approvedBy,
  awaitsApproval,
  evidenceFault,
  experimentId,
}: Modification): ReactNode {
  const isUnapproved = (layer === 'E' || layer === 'G') && approvedBy === null;
  const earlier = useExperiments({ modificationId: partOfId ?? id }).data?.find(
    (one) => one.id === experimentId,
  );
  const isOpen = state === 'proposed' || state === 'validated';
  return (
    <>
      {useMayPropose() && layer !== 'G' && (
        <SectionLink to="modifications/new" search={{ parent: id }} className="button">
          Refine
        </SectionLink>
      )}
      {isOpen && <Veto id={id} />}
      {state === 'active' && !partOfId && <Revert id={id} />}
      {awaitsApproval && <Approve id={id} layer={layer} />}
      {(state === 'retired' || (state === 'rejected' && isUnapproved)) && layer !== 'G' && (
        <ProposeAgain id={id} />
      )}
      {!isUnapproved && (isOpen || state === 'rejected') && (
        <Apply id={id} override={evidenceFault !== null} simulated={earlier?.simulated} />
      )}
      {!awaitsApproval && isOpen && evidenceFault && <Validate id={id} earlier={earlier} />}
    </>
  );
}

function Evidence({ id }: { id: string }): ReactNode {
  return (
    <Card title="Evidence">
      <ExperimentTable
        ofOne
        from={useExperiments({ modificationId: id })}
        empty={<Empty title="Not tried yet">Validate it to find out whether it helps.</Empty>}
      />
    </Card>
  );
}

function Origin({
  proposedBy,
  approvedBy,
  metric,
  source,
  sessionId,
  parentId,
  partOfId,
  children,
}: Modification): ReactNode {
  const session = (id: string): ReactNode => (
    <ItemLink key={id} to="sessions" id={id}>
      <code>{shortId(id)}</code>
    </ItemLink>
  );
  return (
    <Card title="Source and lineage">
      <div className="padded">
        <Details
          of={{
            'Proposed by': proposedBy,
            'Approved by': approvedBy,
            'Meant to move': metricLabel(metric),
            Friction: source && `${words(source.signal)}: ${source.summary}`,
            'Seen in': source?.sessionIds[0] && (
              <span className="cluster">{source.sessionIds.map(session)}</span>
            ),
            'Grown in': sessionId && session(sessionId),
            'Part of': partOfId && <Parent id={partOfId} />,
            Refines: parentId && <Parent id={parentId} />,
            'Refined by': children[0] && (
              <div className="stack tight">
                {children.map((child) => (
                  <Relative key={child.id} {...child} />
                ))}
              </div>
            ),
          }}
        />
      </div>
    </Card>
  );
}

function Parent({ id }: { id: string }): ReactNode {
  return <Loaded from={useModification(id)}>{(parent) => <Relative {...parent} />}</Loaded>;
}

function Relative({ id, description, state }: Schemas['ModificationSummary']): ReactNode {
  return (
    <div>
      <ItemLink to="modifications" id={id} className="clipped">
        {description}
      </ItemLink>
      <State is={state} />
    </div>
  );
}

function History({ history }: Modification): ReactNode {
  return (
    <Card title="History">
      <ol className="rows">
        {history.map(({ number, action, actor, reason, detail, at }) => (
          <li key={number}>
            <div className="grow">
              <strong>
                {action === 'loop_decided'
                  ? `Decision: ${words(String(detail.outcome)).toLowerCase()},`
                  : words(undoingIn({ action, detail }) ?? action.replace('modification_', ''))}
              </strong>{' '}
              by {actor}
              {reason && <p className="muted small">{reason}</p>}
            </div>
            <small>
              <Time at={at} />
            </small>
          </li>
        ))}
      </ol>
    </Card>
  );
}
