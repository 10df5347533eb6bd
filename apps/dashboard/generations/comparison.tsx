import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Badge } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { ItemLink } from '../ui/links.js';
import { Loaded } from '../ui/states.js';

export function Comparison({ from, to }: { from: number; to: number }): ReactNode {
  // A generation never changes, so there is nothing to watch.
  const comparison = useRead({ key: ['comparison', from, to], watch: [] }, (path) =>
    ok(api.GET('/projects/{name}/harness/diff', { params: { path, query: { from, to } } })),
  );
  return (
    <Loaded from={comparison}>
      {({ added, removed, diff }) => (
        <>
          <ul className="rows">
            {[...added, ...removed].map(({ id, description, layer }, at) => (
              <li key={id}>
                {at < added.length ? <Badge tone="good">Added</Badge> : <Badge tone="bad">Removed</Badge>}
                <div className="grow">
                  <ItemLink to="modifications" id={id} className="clipped">
                    {description}
                  </ItemLink>
                </div>
                <small>Layer {layer}</small>
              </li>
            ))}
          </ul>
          <Diff patch={diff} empty="The two harnesses are the same." />
        </>
      )}
    </Loaded>
  );
}
