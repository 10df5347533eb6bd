import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Prose } from '../ui/prose.js';
import { Notice } from '../ui/states.js';

/** Why running work does not move, if the server knows. */
export function Holdup(): ReactNode {
  const reason = useRead({ key: ['holdup'], watch: ['project'], polled: true }, (path) =>
    ok(api.GET('/projects/{name}/holdup', { params: { path } })),
  ).data?.reason;
  return (
    reason && (
      <Notice tone="warn">
        <Prose text={reason} />
      </Notice>
    )
  );
}
