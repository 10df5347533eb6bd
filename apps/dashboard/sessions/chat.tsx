import type { ReactNode } from 'react';
import { allPages, ok } from '#api/client/client';
import { formatCount } from '#core/format';
import { sessionOutcome } from '#core/sentences/ending';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { State } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { spendText } from '../ui/text.js';
import { titleOf } from './labels.js';

function showInList(item: HTMLLIElement | null): void {
  item?.parentElement?.scrollTo({ top: item.offsetTop - item.offsetHeight });
}

/** Every prompt of a live session, in the order in which they were given. */
export function Chat({ liveId, currentId }: { liveId: string; currentId: string }): ReactNode {
  const read = useRead({ key: ['chat', liveId], watch: ['session'] }, async (path) =>
    (
      await allPages((page) =>
        ok(api.GET('/projects/{name}/sessions', { params: { path, query: { liveId, ...page } } })),
      )
    ).toReversed(),
  );
  return (
    <Card
      title="Its chat"
      note={
        read.data &&
        `${formatCount(read.data.length, 'prompt')}. The rest of this page is about the marked one.`
      }
    >
      <Loaded from={read}>
        {(prompts) => (
          <ol className="rows chat">
            {prompts.map((prompt, at) => (
              <li key={prompt.id} {...(prompt.id === currentId && { 'aria-current': true, ref: showInList })}>
                <span className="ordinal muted">{at + 1}</span>
                <div className="grow">
                  <ItemLink to="sessions" id={prompt.id} className="clipped">
                    {titleOf(prompt)}
                  </ItemLink>
                </div>
                <small>{spendText(prompt.usage)}</small>
                <State is={sessionOutcome(prompt)} />
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </Card>
  );
}
