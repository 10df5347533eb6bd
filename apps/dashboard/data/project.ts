import { queryOptions, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { allPages, ok, type Schemas } from '#api/client/client';
import { api, isUnauthorized, shown, storedToken } from './api.js';
import { rememberCommand } from './command.js';
import { useRead } from './read.js';

const RETRY_MS = 2000;

/** Null when nobody has signed in. */
export const callerQuery = queryOptions({
  queryKey: ['me'],
  // No stream of events is open yet to say that an outage is over.
  refetchInterval: ({ state: { error } }) => (error && !isUnauthorized(error) ? RETRY_MS : false),
  async queryFn() {
    if (!storedToken()) return null;
    const caller = shown(await ok(api.GET('/me')));
    rememberCommand(caller.command);
    return caller;
  },
});

export function useCaller(): UseQueryResult<Schemas['Caller'] | null> {
  return useQuery(callerQuery);
}

export function useIsOperator(): boolean {
  return useCaller().data?.role === 'operator';
}

export function useProjects(): UseQueryResult<Schemas['Project'][]> {
  return useQuery({
    queryKey: ['projects'],
    staleTime: 0,
    queryFn: async () => shown(await allPages((query) => ok(api.GET('/projects', { params: { query } })))),
  });
}

export function useProject(): UseQueryResult<Schemas['Project']> {
  return useRead({ key: [], watch: ['project'] }, (path) =>
    ok(api.GET('/projects/{name}', { params: { path } })),
  );
}

export function useMayPropose(): boolean {
  const role = useCaller().data?.role;
  return role === 'operator' || role === 'proposer';
}
