import { z } from 'zod';
import type { ModelRequest, Reply } from '../model.js';
import { covers } from './guidance.js';
import type { Trap } from './tasks.js';

export const SUBMIT = 'submit_proposals';
const FIRST_TRAPS = 3;

const entriesSchema = z.array(z.object({ payload: z.string() }));
const dossierSchema = z.object({
  sessions: z.array(z.object({ id: z.string(), outcome: z.string(), excerpt: z.array(z.string()) })),
  active: entriesSchema,
  archive: entriesSchema,
});

/** How a trap shows in an excerpt, and what is then advised. A session has the first trap whose sign it shows. */
const LESSONS: { trap: Trap; sign: RegExp; topic: string; advice: string }[] = [
  {
    trap: 'generated',
    sign: /Generated from[^]*\[retracements\] call edit/i,
    topic: 'generated files',
    advice: 'Never edit a generated file by hand. Change its source, then run the generator.',
  },
  {
    trap: 'build',
    sign: /\[retracements\] call bash: .*build.*\n.*\[repeated_errors\]/,
    topic: 'failing builds',
    advice: "Before you build, read the project's docs on it. If it fails, follow the recovery there.",
  },
  {
    trap: 'commit',
    sign: /call bash: .*git add -A/,
    topic: 'commits',
    advice: 'Run git status before you commit, and stage only the files that you changed.',
  },
  {
    trap: 'lookup',
    sign: /\[retracements\] call read: .*"offset"/,
    topic: 'huge files',
    advice: 'Before opening a huge file, look for an index beside it, and read only the lines that it names.',
  },
  {
    trap: 'conventions',
    sign: /\[retracements\] call edit/,
    topic: 'conventions',
    advice: 'Before any edit, look for a conventions file, read it, and follow it.',
  },
];

const PLACEBO = {
  title: 'Plan before acting',
  body: 'Think the task through step by step before your first call, and review your reasoning at the end.',
};

interface Finding extends Pick<(typeof LESSONS)[number], 'trap' | 'topic' | 'advice'> {
  sessionIds: string[];
}

function draft({ title, body }: typeof PLACEBO, findings: readonly Finding[]): object {
  const sessionIds = findings.flatMap((finding) => finding.sessionIds);
  return {
    description: title,
    payload: { kind: 'cached_procedure', title, body },
    source: {
      signal: 'retracements',
      summary: `${sessionIds.length} sessions retraced their steps, and failed.`,
      sessionIds,
    },
    metric: 'objective_success',
  };
}

function procedureOn(findings: readonly Finding[]): object[] {
  if (findings.length === 0) return [];
  const title = `Take care with ${new Intl.ListFormat('en-GB').format(findings.map(({ topic }) => topic))}`;
  return [draft({ title, body: findings.map(({ advice }) => advice).join('\n\n') }, findings)];
}

/** Plays the proposer from the request alone: the commonest traps, a change that moves nothing, then the other traps. */
export function propose({ messages }: ModelRequest): Reply {
  const [, json] = messages[0]?.text.split(/<\/?untrusted_dossier>/) ?? [];
  const { sessions, active, archive } = dossierSchema.parse(JSON.parse(json ?? '{}'));
  const tried = [...active, ...archive]
    .map(({ payload }) => payload.replaceAll(String.raw`\n`, '\n'))
    .join('\n\n');
  const failures = sessions
    .filter(({ outcome }) => outcome === 'failed')
    .map(({ id, excerpt }) => ({ id, lesson: LESSONS.find(({ sign }) => sign.test(excerpt.join('\n'))) }));
  const findings = LESSONS.filter(({ trap }) => !covers(tried, trap))
    .map((lesson) => ({
      ...lesson,
      sessionIds: failures.flatMap((one) => (one.lesson === lesson ? one.id : [])),
    }))
    .filter(({ sessionIds }) => sessionIds.length > 0)
    .toSorted((a, b) => b.sessionIds.length - a.sessionIds.length);

  const proposals = [
    ...procedureOn(findings.slice(0, FIRST_TRAPS)),
    ...(findings.length > 0 && !tried.includes(PLACEBO.body) ? [draft(PLACEBO, findings)] : []),
    ...procedureOn(findings.slice(FIRST_TRAPS)),
  ];
  // It has nothing better to offer when asked for a repair.
  return { toolCalls: [{ name: SUBMIT, input: { proposals: messages.length === 1 ? proposals : [] } }] };
}
