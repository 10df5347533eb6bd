import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Badge } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { ItemLink } from '../ui/links.js';
import { Loaded } from '../ui/states.js';

type Compared = Schemas['HarnessComparison'];

export function useComparison(from: number, to: number): UseQueryResult<Compared> {
  // A generation never changes, so there is nothing to watch.
  return useRead({ key: ['comparison', from, to], watch: [] }, (path) =>
    ok(api.GET('/projects/{name}/harness/diff', { params: { path, query: { from, to } } })),
  );
}

export function ChangedModifications({ added, removed }: Compared): ReactNode {
  return (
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
  );
}

export function Comparison({ from, to }: { from: number; to: number }): ReactNode {
  return (
    <Loaded from={useComparison(from, to)}>
      {(compared) => (
        <>
          <ChangedModifications {...compared} />
          <Diff patch={compared.diff} empty="The two harnesses are the same." />
        </>
      )}
    </Loaded>
  );
}
