import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { nextStepOf } from '#core/sentences/next-step';
import { isCurrent, pairsUsed } from '#core/sentences/outcome';
import { Holdup } from '../batches/holdup.js';
import { useItemId } from '../data/url.js';
import { ExperimentActions } from '../experiments/experiment-actions.js';
import { Verdict } from '../experiments/verdict.js';
import { SectionLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Loaded, Warnings } from '../ui/states.js';
import { useRuleTest } from './queries.js';
import { Prune, TestRules } from './rule-actions.js';
import { Legend, RuleFiles } from './rule-file.js';

export function RuleTestScreen(): ReactNode {
  return (
    <Loaded from={useRuleTest(useItemId())}>
      {(test) => (
        <Page
          title={test.description}
          above={<SectionLink to="rules">← Rules</SectionLink>}
          actions={<Actions {...test} />}
        >
          <Verdict experiment={test} advice={adviceOn(test)} />
          {test.status === 'running' && <Holdup />}
          <Warnings of={[...test.health.warnings, ...test.warnings]} />
          {(test.status === 'running' || pairsUsed(test) > 0) && <Findings {...test} />}
        </Page>
      )}
    </Loaded>
  );
}

function Findings(test: Schemas['RuleTest']): ReactNode {
  return (
    <>
      <RuleFiles
        sheet={test}
        testId={test.id}
        isVoid={test.voidReason !== null}
        noteOn={({ check, appliedPairs, scoredPairs }) =>
          check !== null && (
            <>
              Check <code>{check}</code>
              {appliedPairs < scoredPairs &&
                `, which came up in ${appliedPairs} of ${formatCount(scoredPairs, 'pair')}`}
            </>
          )
        }
      />
      {!test.voidReason && <Legend rules={test.rules} />}
    </>
  );
}

const ADVICE: Partial<Record<Schemas['Rule']['finding'], string>> = {
  backfires: 'Remove or reword what backfires.',
  ignored: 'Run the loop to have what is ignored reworded and tested.',
  not_needed: 'Prune what is not needed.',
  unclear: 'More trials could settle what is unclear.',
};

function adviceOn({ status, rules, simulated }: Schemas['RuleTest']): string | undefined {
  if (status !== 'finished') return undefined;
  const advice = Object.entries(ADVICE).filter(([finding]) => rules.some((rule) => rule.finding === finding));
  if (advice.length === 0) return 'No rule is shown to need a change.';
  return [simulated ? 'If these trials were real:' : [], advice.map(([, sentence]) => sentence)]
    .flat()
    .join(' ');
}

function Actions(test: Schemas['RuleTest']): ReactNode {
  const { status, rules, stale, pairs, maxTrials } = test;
  const any = (finding: string): boolean => rules.some((rule) => rule.finding === finding);
  const step = nextStepOf(test);
  const isOver = status !== 'running' && stale.length === 0 && isCurrent(test);
  return (
    <>
      <ExperimentActions experiment={test} />
      {isOver && any('not_needed') && <Prune />}
      {step && step !== 'read_successor' && (
        <TestRules label={isOver ? 'Resume' : 'Test again'} earlier={test} />
      )}
      {isOver && status === 'finished' && any('unclear') && 2 * pairs >= maxTrials - 1 && (
        <TestRules label="Extend" maxTrials={2 * maxTrials} earlier={test} />
      )}
    </>
  );
}
