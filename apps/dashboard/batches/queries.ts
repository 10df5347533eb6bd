import { ok, type Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { api } from '../data/api.js';
import { type List, useList } from '../data/read.js';
import { words } from '../ui/text.js';

export function useBatches(status?: Schemas['Batch']['status']): List<Schemas['Batch']> {
  return useList({ key: ['batches', status], watch: ['batch'] }, (path, page) =>
    ok(api.GET('/projects/{name}/batches', { params: { path, query: { status, ...page } } })),
  );
}

export function batchTitle({ purpose, planned, generation }: Schemas['Batch']): string {
  const trials = formatCount(planned, 'trial');
  return purpose === 'check'
    ? `Check of the graders: ${trials}`
    : `${words(purpose)}: ${trials} under generation ${generation}`;
}
