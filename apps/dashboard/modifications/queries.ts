import type { UseQueryResult } from '@tanstack/react-query';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';

export const LAYERS: Record<Schemas['Modification']['layer'], string> = {
  A: 'A: procedures, skills, notes',
  B: 'B: tool descriptions',
  S1: 'S1: subagent prompts',
  C: 'C: new tools',
  S2: 'S2: subagent toolsets',
  S3: 'S3: new subagents',
  D: 'D: system prompt',
  E: 'E: settings, hooks, permissions',
  G: "G: the agent's source",
};

export function useModification(id: string, verbatim = false): UseQueryResult<Schemas['ModificationDetail']> {
  return useRead(
    { key: ['modification', id, verbatim], watch: ['modification', 'project'], verbatim },
    (path) => ok(api.GET('/projects/{name}/modifications/{id}', { params: { path: { ...path, id } } })),
  );
}
