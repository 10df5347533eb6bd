import type { UseQueryResult } from '@tanstack/react-query';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';

export type Report = Schemas['AuditReport'];

export function useReport(since: string): UseQueryResult<Report> {
  return useRead(
    { key: ['report', since], watch: ['project', 'modification', 'loop'], polled: true },
    (path) => ok(api.GET('/projects/{name}/audit', { params: { path, query: { since } } })),
  );
}

export function isDue({ signOffDueAt, until }: Report): boolean {
  return Date.parse(signOffDueAt) <= Date.parse(until);
}
