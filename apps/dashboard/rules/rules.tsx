import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatCount, formatUsd, shortId } from '#core/format';
import { keptText, sizeText } from '#core/sentences/rule';
import { Simulated } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { ItemLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { withCode } from '../ui/prose.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { useRuleReport, useRuleTest } from './queries.js';
import { Prune, TestRules } from './rule-actions.js';
import { Legend, RuleFiles } from './rule-file.js';

type Report = Schemas['RuleReport'];

export function Rules(): ReactNode {
  return <Loaded from={useRuleReport()}>{(report) => <RuleReport {...report} />}</Loaded>;
}

function RuleReport(report: Report): ReactNode {
  const { rules, sessions, testId } = report;
  const isChecked = rules.some(({ check }) => check !== null);
  return (
    <Page
      title="Rules"
      facts={
        <>
          <span>{sizeText(rules)}</span>
          <span>{formatCount(sessions, 'real session')}</span>
          {testId && <TestLink id={testId} />}
        </>
      }
      actions={
        <>
          {rules.some(({ finding }) => finding === 'not_needed') && <Prune />}
          {isChecked && <TestRules label="Test the rules" />}
        </>
      }
    >
      {rules.length === 0 && (
        <div className="card">
          <Empty title="No instructions">
            The live harness has no AGENTS.md or CLAUDE.md. To try yours, run{' '}
            <Command>compare AGENTS.md</Command>.
          </Empty>
        </div>
      )}
      {rules.length > 0 && !isChecked && (
        <Notice tone="info">
          <span>
            No rule has a check yet. In your repository, <Command>rules draft</Command> writes some for you to
            read.
          </span>
        </Notice>
      )}
      <RuleFiles
        sheet={report}
        testId={testId}
        noteOn={(rule) => <Record rule={rule} hasSessions={sessions > 0} />}
      />
      {testId && <Legend rules={rules} />}
    </Page>
  );
}

function TestLink({ id }: { id: string }): ReactNode {
  return (
    <span className="cluster">
      <ItemLink to="rules" id={id}>
        Findings of test {shortId(id)}
      </ItemLink>
      <Simulated when={useRuleTest(id).data?.simulated} />
    </span>
  );
}

function Record({ rule, hasSessions }: { rule: Report['rules'][number]; hasSessions: boolean }): ReactNode {
  const [example] = rule.records.flatMap(({ examples }) => examples);
  return (
    <>
      {formatCount(rule.tokens, 'token')}
      {rule.usdPerYear !== null && `, ${formatUsd(rule.usdPerYear)} a year`}
      {hasSessions && rule.records.length > 0 && `. Kept in real sessions: ${keptText(rule)}. `}
      {example && (
        <ItemLink to="sessions" id={example.sessionId}>
          {withCode(example.why)}
        </ItemLink>
      )}
    </>
  );
}
