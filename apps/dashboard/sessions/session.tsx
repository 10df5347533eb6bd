import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { sessionEnding, sessionOutcome } from '#core/sentences/ending';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { useItemId } from '../data/url.js';
import { Action } from '../ui/action.js';
import { Simulated, State } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { ItemLink } from '../ui/links.js';
import { Card, Page } from '../ui/page.js';
import { Prose } from '../ui/prose.js';
import { Loaded, Notice } from '../ui/states.js';
import { LIST, Time } from '../ui/text.js';
import { SessionChecks } from './checks.js';
import { Chat } from './chat.js';
import { kindOf, titleOf } from './labels.js';
import { SessionFigures } from './session-figures.js';
import { Transcript } from './transcript.js';

type Session = Schemas['Session'];

export function SessionScreen(): ReactNode {
  const id = useItemId();
  const read = useRead({ key: ['session', id], watch: [`session:${id}`] }, (path) =>
    ok(api.GET('/projects/{name}/sessions/{id}', { params: { path: { ...path, id } } })),
  );
  return (
    <Loaded from={read}>
      {(session) => (
        <Page title={titleOf(session)} facts={<Facts {...session} />} actions={<Stop {...session} />}>
          <Ending {...session} />
          {session.liveId && <Chat liveId={session.liveId} currentId={session.id} />}
          <div className="card">
            <SessionFigures {...session} />
          </div>
          <SessionChecks {...session} />
          <Card title="Transcript">
            <Transcript session={session} name="session" />
          </Card>
          {session.work && <Patch id={session.id} omitted={session.work.omittedPaths} />}
          {session.proposals && <Proposals {...session.proposals} />}
        </Page>
      )}
    </Loaded>
  );
}

function Facts(session: Session): ReactNode {
  const { id, simulated, request, trialId, createdAt } = session;
  return (
    <>
      <State is={sessionOutcome(session)} />
      <Simulated when={simulated} />
      <span>{kindOf(session)}</span>
      {request && <span>Generation {request.generation}</span>}
      {trialId && (
        <ItemLink to="trials" id={trialId}>
          Its trial and grade
        </ItemLink>
      )}
      {request?.followsId && !session.liveId && (
        <ItemLink to="sessions" id={request.followsId}>
          Follows {shortId(request.followsId)}
        </ItemLink>
      )}
      <Time at={createdAt} />
      <code>{shortId(id)}</code>
    </>
  );
}

function Ending(session: Session): ReactNode {
  const text = sessionEnding(session);
  return (
    text && (
      <Notice tone={session.error ? 'bad' : session.status === 'cancelled' ? 'plain' : 'warn'}>
        <Prose text={text} />
      </Notice>
    )
  );
}

function Stop({ id, kind, endedAt }: Session): ReactNode {
  if (endedAt || kind === 'trial' || kind === 'imported') return null;
  return (
    <Action
      label="Cancel session"
      title="Cancel this session"
      look="danger"
      run={(path) =>
        ok(api.POST('/projects/{name}/sessions/{id}/cancel', { params: { path: { ...path, id } } }))
      }
    >
      <p>The agent stops. Its transcript so far is kept.</p>
    </Action>
  );
}

function Patch({ id, omitted }: { id: string; omitted: string[] }): ReactNode {
  const patch = useRead({ key: ['patch', id], watch: [] }, async (path) => {
    const params = { path: { ...path, id } };
    return (
      (await ok<string | undefined>(
        api.GET('/projects/{name}/sessions/{id}/patch', { params, parseAs: 'text' }),
      )) ?? ''
    );
  });
  return (
    <Card title="Changes" note={omitted.length > 0 && `Left out for their size: ${LIST.format(omitted)}`}>
      <Loaded from={patch}>{(text) => <Diff patch={text} empty="No file was changed." />}</Loaded>
    </Card>
  );
}

function Proposals({ filed, dropped }: Schemas['ProposerResult']): ReactNode {
  return (
    <Card title="Proposals" note={`${filed.length} filed, ${dropped.length} dropped`}>
      <ul className="rows">
        {filed.map((id) => (
          <li key={id}>
            <ItemLink to="modifications" id={id}>
              Modification {shortId(id)}
            </ItemLink>
          </li>
        ))}
        {dropped.map(({ description, reason }, at) => (
          <li key={at}>
            <div className="grow">
              {description}
              <p className="muted small">{reason}</p>
            </div>
            <State is="dropped" />
          </li>
        ))}
      </ul>
    </Card>
  );
}
