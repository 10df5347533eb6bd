import type { Outcome } from '#formats/task-imports/admit';
import { type Reason, REASONS } from '#formats/task-imports/draft';
import { type Halt, isBroken } from '#formats/task-imports/patience';
import { dim, type Line, table } from '../output/terminal.js';

const REMEDIES: Record<Halt['cause'], string> = {
  missing_program: 'Install it and put it on PATH, or give --setup and --test-command that do without it.',
  no_network: 'Check the network, and HTTPS_PROXY if you need a proxy; or give a --setup that needs neither.',
  registry_refuses:
    'A setup gets none of your credentials. Give a --setup that installs from files in the repository, or from a registry that asks for none.',
  many_failures:
    'If the install is at fault, give --setup; if the tests are, --test-command. --from starts at an older commit.',
  interrupted: 'The same command goes on, and keeps the tasks that are there.',
};

const PROMPTS =
  'Have a model write the prompts with --model, or keep the unfair ones with --keep-flagged and mend them in `pawl eval review`.';
const NEXT_STEPS: Partial<Record<Reason, string>> = {
  no_test_command:
    'Pawl knows Node, Python, Go, Cargo and Maven projects. For others, give --test-command and --setup.',
  setup_fails: 'Give the command that installs the dependencies with --setup.',
  solution_fails: 'Give the command that runs the tests with --test-command.',
  needs_submodule: 'Have --setup clone the submodule, or give a --test-command that does without it.',
  needs_lfs: 'Have --setup download those files, or give a --test-command that does without them.',
  no_prompt: PROMPTS,
  states_fix: PROMPTS,
  says_too_little: PROMPTS,
};
const OTHER_SOURCES =
  'For work that has no tests, `pawl eval new` makes a task from a prompt and a rubric. `pawl eval import` reads tasks that you wrote for other tools.';

export function countsOf({ leftOut }: Outcome): Partial<Record<Reason, number>> {
  const counts: Partial<Record<Reason, number>> = {};
  for (const { reason } of leftOut) counts[reason] = (counts[reason] ?? 0) + 1;
  return counts;
}

function haltText({ cause, count, program }: Halt): string {
  if (cause === 'interrupted') return `Interrupted. ${REMEDIES[cause]}`;
  const why = {
    missing_program: `that need ${program}, which the sandbox does not find`,
    no_network: 'whose setup could not reach a server',
    registry_refuses: 'whose registry refused the setup',
    many_failures: "whose tests don't work here",
  }[cause];
  return `Stopped after ${count} commits in a row ${why}. ${REMEDIES[cause]}`;
}

/** What was left out and, where mining fell short, what to do about it. */
export function miningReport(
  outcome: Outcome,
  { limit, maxCommits, isShallow }: { limit: number; maxCommits: number; isShallow: boolean },
): { lines: Line[]; nextSteps: string[] } {
  const { written, leftOut, halt } = outcome;
  const counts = Object.entries(countsOf(outcome)).toSorted(([, a], [, b]) => b - a) as [Reason, number][];
  const isEmpty = written.length === 0 && !leftOut.some(({ reason }) => reason === 'exists');
  const broken = leftOut.findLast(({ reason }) => isBroken(reason));
  // After a halt, no other advice can help until its cause is mended.
  const mendable = halt ? [] : counts.flatMap(([reason]) => NEXT_STEPS[reason] ?? []);
  const steps = [
    halt && haltText(halt),
    isShallow && 'This clone is shallow. `git fetch --unshallow` brings the older commits.',
    ...[...new Set(mendable)].slice(0, isEmpty ? 2 : 1),
    written.length + leftOut.length >= maxCommits && 'To look further back, give --max-commits.',
    isEmpty && OTHER_SOURCES,
  ];
  const nextSteps = [
    ...(written.length < limit ? steps.filter((step) => typeof step === 'string') : []),
    ...(written.length > 0 ? ['To keep, edit or drop each prompt: pawl eval review'] : []),
  ];
  const rows = counts.map(([reason, count]) => [String(count), REASONS[reason]]);
  return {
    lines: [
      ...(rows.length > 0 ? table(['Commits', 'Left out, as each'], rows) : []),
      ...(broken && (halt || isEmpty) ? [`${broken.id} printed:`, dim(broken.detail)] : []),
    ],
    nextSteps,
  };
}
