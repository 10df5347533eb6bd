import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Command } from '../ui/command.js';
import { Figure, Figures } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { number } from '../ui/text.js';

export function Queue(): ReactNode {
  const queue = useRead({ key: ['queue'], watch: ['session', 'batch', 'experiment'], polled: true }, (path) =>
    ok(api.GET('/projects/{name}/queue', { params: { path } })),
  );
  return (
    <Loaded from={queue}>
      {({ running, queued, pending, workers }) => (
        <>
          <Figures dense>
            <Figure label="Running">{number(running)}</Figure>
            <Figure label="Queued">{number(queued)}</Figure>
            <Figure label="Pending">{number(pending)}</Figure>
            <Figure label="Busy workers">{number(workers)}</Figure>
          </Figures>
          {queued > 0 && workers === 0 && (
            <p className="footnote">
              No worker has taken these yet. If that lasts, start one with <Command>worker</Command>.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
