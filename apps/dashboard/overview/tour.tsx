import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { outcomeSentences } from '#core/sentences/outcome';
import { useIsOperator, useProject } from '../data/project.js';
import { CompareWithNone } from '../experiments/start-comparison.js';
import { useRuleReport, useRuleTest } from '../rules/queries.js';
import { Command } from '../ui/command.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';

type LoopRun = Schemas['LoopRun'];

/** Says what the demo did, and what to try next. A project with a repository of its own has none. */
export function Tour({ run }: { run: LoopRun | null }): ReactNode {
  const project = useProject().data;
  // Only an operator is told of a project's repository.
  if (!useIsOperator() || !project?.simulated || project.checkout) return null;
  return (
    <Card
      title="This is the demo"
      note="A simulated agent works on small coding tasks. That shows how Pawl works, and nothing about real models."
    >
      <ol className="rows">
        <RulesStep />
        {run && <LoopStep {...run} />}
        <Step title="Ask a question yourself" action={<CompareWithNone />}>
          Is this harness better than none at all? Here, trials cost nothing.
        </Step>
        <Step title="Then try your own repository">
          Run <Command>init</Command> in it. That spends nothing, and says what each next step costs.
        </Step>
      </ol>
    </Card>
  );
}

function Step({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <li>
      <div className="grow">
        <strong>{title}</strong>
        <p className="muted">{children}</p>
      </div>
      {action}
    </li>
  );
}

function RulesStep(): ReactNode {
  const testId = useRuleReport().data?.testId;
  return testId && <RuleTestStep id={testId} />;
}

function RuleTestStep({ id }: { id: string }): ReactNode {
  const test = useRuleTest(id).data;
  return (
    <Step
      title={`Pawl ${test?.status === 'running' ? 'is testing' : 'tested'} each rule of an instruction file`}
      action={
        <ItemLink to="rules" id={id} className="button">
          See the rules
        </ItemLink>
      }
    >
      {test && outcomeSentences(test)[0]}
    </Step>
  );
}

function LoopStep({ status, decisions }: LoopRun): ReactNode {
  const tried = new Set(decisions.flatMap(({ modificationId }) => modificationId ?? [])).size;
  const applied = decisions.filter(({ outcome }) => outcome === 'applied');
  const evidence = applied.at(-1)?.experimentId;
  return (
    <Step
      title={`The loop ${status === 'running' ? 'is looking' : 'looked'} for better wordings and procedures`}
      action={
        evidence && (
          <ItemLink to="experiments" id={evidence} className="button">
            See the evidence
          </ItemLink>
        )
      }
    >
      It has tested {formatCount(tried, 'change')}, and applied {applied.length || 'none'}.
    </Step>
  );
}
