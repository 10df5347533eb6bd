import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { ChangedModifications, useComparison } from '../generations/comparison.js';
import { CAUSES } from '../generations/labels.js';
import { SectionLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Time } from '../ui/text.js';

/** How the live generation came about, so that no step in the charts below it is left unexplained. */
export function LatestChange(): ReactNode {
  const { data } = useRead({ key: ['latest generation'], watch: ['project'] }, (path) =>
    ok(api.GET('/projects/{name}/generations', { params: { path, query: { limit: 1 } } })),
  );
  const live = data?.items[0];
  return live && live.generation > 1 && <Change {...live} />;
}

function Change({ generation, cause, actor, reason, createdAt }: Schemas['Generation']): ReactNode {
  const comparison = useComparison(generation - 1, generation).data;
  const isWorthSaying = reason && !comparison?.added.some(({ description }) => description === reason);
  return (
    <Card
      title={`What changed in generation ${generation}`}
      note={
        <>
          {CAUSES[cause]} by {actor}, <Time at={createdAt} />.{isWorthSaying && ` Reason: ${reason}`}
        </>
      }
      actions={
        <SectionLink to="generations" className="button">
          See the generations
        </SectionLink>
      }
    >
      {comparison && <ChangedModifications {...comparison} />}
    </Card>
  );
}
