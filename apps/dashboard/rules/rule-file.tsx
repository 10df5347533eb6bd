import './rules.css';
import { Link } from '@tanstack/react-router';
import { Fragment, type ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatCount, formatShare } from '#core/format';
import { intervalText } from '#core/sentences/metrics';
import { findingText, hasPrice, instructionsTitle, sideEffectText } from '#core/sentences/rule';
import { useProjectPath } from '../data/read.js';
import { Axis, IntervalBar } from '../experiments/interval.js';
import { withMinus } from '../experiments/labels.js';
import { Badge, toneOf } from '../ui/badge.js';
import { Card } from '../ui/page.js';
import { words } from '../ui/text.js';

type Rule = Schemas['Rule'];

const MEANINGS: Record<Rule['finding'], string> = {
  works: 'It is kept more often when it is there.',
  not_needed: 'It is mostly kept even when it is left out.',
  ignored: 'It is often broken even when it is there.',
  backfires: 'It is kept less often when it is there.',
  unclear: 'There is too little evidence so far.',
  unchecked: 'No check measures it.',
};

interface FileProps<Shown extends Rule> {
  sheet: { instructions: Schemas['RuleTest']['instructions']; rules: Shown[] };
  /** The test that the findings are from. */
  testId: string | null;
  /** Whether that test's trials were voided, so that it shows nothing. */
  isVoid?: boolean;
  /** What to say below a rule's text. */
  noteOn: (rule: Shown) => ReactNode;
}

/** The instructions as they are written, with each rule's finding beside it. */
export function RuleFiles<Shown extends Rule>({
  sheet,
  testId,
  isVoid,
  noteOn,
}: FileProps<Shown>): ReactNode {
  return sheet.instructions.map(({ slot, text }) => {
    const lines = text.trimEnd().split('\n');
    const rules = sheet.rules
      .filter((rule) => rule.slot === slot)
      .map((rule) => (isVoid ? withoutFindings(rule) : rule));
    const between = (from: number, to?: number): ReactNode => {
      const passage = lines.slice(from, to).join('\n').trim();
      return passage && <pre className="between">{passage}</pre>;
    };
    return (
      <Card key={slot} title={instructionsTitle(slot)}>
        <div className={testId ? 'rule-file tested' : 'rule-file'}>
          {testId && (
            <div className="rule-head" aria-hidden>
              <span>Rule</span>
              <span>Finding</span>
              <span>Kept</span>
              <Axis reach={1} />
              <span>Other effects</span>
            </div>
          )}
          {rules.map((rule, at) => (
            <Fragment key={rule.id}>
              {between(rules[at - 1]?.lastLine ?? 0, rule.line - 1)}
              <div className={`rule ${toneOf(rule.finding)}`}>
                <div>
                  <pre>{lines.slice(rule.line - 1, rule.lastLine).join('\n')}</pre>
                  <small>{noteOn(rule)}</small>
                </div>
                <div>
                  {(testId !== null || rule.pinned) && (
                    <Badge tone={toneOf(rule.finding)}>
                      {isVoid && !rule.pinned ? 'Void' : words(findingText(rule))}
                    </Badge>
                  )}
                </div>
                {testId && <Effect rule={rule} testId={testId} />}
              </div>
            </Fragment>
          ))}
          {between(rules.at(-1)?.lastLine ?? 0)}
        </div>
      </Card>
    );
  });
}

function withoutFindings<Shown extends Rule>(rule: Shown): Shown {
  const grey = (effect: Rule['success']): Rule['success'] => effect && { ...effect, finding: 'undecided' };
  return { ...rule, finding: 'unclear', success: grey(rule.success), costUsd: grey(rule.costUsd) };
}

/** What the marks beside these rules mean. */
export function Legend({ rules }: { rules: readonly Rule[] }): ReactNode {
  const shown = Object.entries(MEANINGS).filter(([finding]) =>
    rules.some((rule) => !rule.pinned && rule.finding === finding),
  );
  if (rules.some(({ pinned }) => pinned))
    shown.push(['pinned', 'It is never left out, so it is not tested.']);
  return (
    <Card title="How to read this">
      <dl className="rule-legend">
        {shown.map(([finding, meaning]) => (
          <div key={finding}>
            <dt>
              <Badge tone={toneOf(finding)}>{words(finding)}</Badge>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p className="footnote">
        &ldquo;Kept&rdquo; is the share of trials that did not break the rule&apos;s check; follow it to their
        transcripts. A bar is the interval for the difference, in points. Other effects may be luck while they
        are in brackets.
      </p>
    </Card>
  );
}

function Effect({ rule, testId }: { rule: Rule; testId: string }): ReactNode {
  const params = { ...useProjectPath(), id: testId, rule: rule.id };
  const { with: kept, without, interval, finding, success, scoredPairs } = rule;
  if (!success) return null;
  const isScored = kept !== null && without !== null;
  const shown = finding === 'works' ? 'better' : finding === 'backfires' ? 'worse' : 'undecided';
  return (
    <>
      <div>
        <Link to="/projects/$name/rules/$id/$rule" params={params}>
          {isScored ? `${formatShare(kept)} with, ${formatShare(without)} without` : 'Transcripts'}
        </Link>
        {interval && (
          <small>
            {withMinus(intervalText('objective_success', interval))} pts, {formatCount(scoredPairs, 'pair')}
          </small>
        )}
      </div>
      <div className="rule-plot">
        {isScored && (
          <IntervalBar
            metric="objective_success"
            reach={1}
            reading={{
              role: 'primary',
              baseline: without,
              candidate: kept,
              delta: kept - without,
              interval,
              finding: shown,
            }}
          />
        )}
      </div>
      <div>
        <SideEffect label="Success" metric="objective_success" effect={success} />
        {hasPrice(rule.costUsd) && <SideEffect label="Cost" metric="cost_usd" effect={rule.costUsd} />}
      </div>
    </>
  );
}

interface SideEffectProps {
  label: string;
  metric: 'objective_success' | 'cost_usd';
  effect: Rule['success'];
}

/** Grey until it is shown. */
function SideEffect({ label, metric, effect }: SideEffectProps): ReactNode {
  if (!effect) return null;
  const text = `${label} ${withMinus(sideEffectText(metric, effect))}`;
  return (
    <small>
      {effect.finding === 'undecided' ? (
        text
      ) : (
        <strong className={`toned ${toneOf(effect.finding)}`}>{text}</strong>
      )}
    </small>
  );
}
