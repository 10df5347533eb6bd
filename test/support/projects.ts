import type { Files } from './files.js';

/** A `command` agent that solves every task if AGENTS.md says "magic word", and none otherwise. */
export const OBEDIENT_AGENT = `if grep -qs 'magic word' AGENTS.md; then echo right > answer.txt; fi`;

export function taskFiles(id: string, split = 'holdout'): Files {
  return {
    [`suite/${id}/task.yaml`]: `prompt: Answer ${id}.\nsplit: ${split}\ncriteria:\n  - { id: answer, command: cmp answer.txt expected.txt }\n`,
    [`suite/${id}/workspace/answer.txt`]: 'wrong\n',
    [`suite/${id}/hidden/expected.txt`]: 'right\n',
    [`suite/${id}/solution/answer.txt`]: 'right\n',
  };
}

interface ProjectOptions {
  name?: string;
  agent?: object;
  policy?: object;
  /** How many tasks of each split. */
  tasks?: Record<string, number>;
}

export function projectFiles({
  name = `project-${crypto.randomUUID().slice(0, 8)}`,
  agent = { kind: 'command', run: OBEDIENT_AGENT },
  policy = {},
  tasks = { holdout: 3 },
}: ProjectOptions = {}): Files {
  const suite = Object.entries(tasks).flatMap(([split, count]) =>
    Array.from({ length: count }, (_, at) => taskFiles(`${split}-${at}`, split)),
  );
  return Object.assign(
    { 'pawl.yaml': JSON.stringify({ name, suite: 'suite', agent, policy }, null, 2) },
    ...suite,
  );
}

export function procedure(title: string, body: string) {
  return { description: title, payload: { kind: 'cached_procedure' as const, title, body } };
}

export const HELPFUL = procedure('Helpful', 'Say the magic word.');
export const USELESS = procedure('Useless', 'Think hard.');
