import type { Schemas } from '#api/client/client';
import { formatScore } from '#core/format';
import { ENDING_LABELS } from '#core/sentences/ending';
import { bold, diffLines, dim, type Line, oneLine, Styled } from './terminal.js';

const RESULT_LINES = 6;

export function passMark(passed: boolean): Styled {
  return passed ? new Styled('green', 'passed') : new Styled('red', 'failed');
}

export function eventLines(event: Schemas['TraceEvent']): Line[] {
  switch (event.type) {
    case 'prompt':
      return [[bold('> '), event.text]];
    case 'interruption':
      return [new Styled('yellow', 'The user interrupted the agent.')];
    case 'model_reply':
      return event.replayed ? [dim(`[played back] ${event.text}`)] : event.text ? [event.text] : [];
    case 'model_error':
      return [[new Styled('yellow', 'The model call failed: '), event.message]];
    case 'tool_call':
      return [[new Styled('cyan', event.tool), ' ', oneLine(JSON.stringify(event.input) ?? '', 160)]];
    case 'tool_result': {
      const lines = event.output.trimEnd().split('\n');
      const more = lines.length > RESULT_LINES ? [`… ${lines.length - RESULT_LINES} more lines`] : [];
      return [...lines.slice(0, RESULT_LINES), ...more].map(
        (line) => new Styled(event.isError ? 'red' : 'dim', `  ${oneLine(line, 160)}`),
      );
    }
    case 'output':
      return [event.text.trimEnd()];
    case 'veto':
      return [new Styled('yellow', `${event.artifact} refused: ${event.reason}`)];
    case 'subagent':
      return [dim(`Subagent ${event.subagent}: ${event.verdict}`)];
    case 'growth':
      return [dim(`Made ${event.artifact}, for this session`)];
    case 'compaction':
      return [dim('The transcript was compacted')];
    case 'stop':
      return [dim(`Stopped: ${ENDING_LABELS[event.reason]}${event.detail ? ` (${event.detail})` : ''}`)];
    case 'artifact':
      return [];
  }
}

export function gradeLines({
  criteria,
  protectedChanges,
  diff,
  diffTruncated,
  isolation,
  image,
}: Schemas['TrialResult']): Line[] {
  return [
    ...(diff ? ['', ...diffLines(diff)] : ['', dim('No file was changed.')]),
    ...(diffTruncated ? [dim('The diff is cut short.')] : []),
    ...protectedChanges.map(
      (file) => new Styled('yellow', `The protected ${file} was changed, and restored before grading.`),
    ),
    ...criteria.flatMap(({ id, passed, timedOut, output, ...partial }) => [
      '',
      [`Criterion ${id} `, passMark(passed), timedOut ? ' (out of time)' : '', dim(formatScore(partial))],
      ...(passed || !output.trim() ? [] : [dim(output.trimEnd())]),
    ]),
    dim(`Isolation: ${isolation}${image ? `, in ${image}` : ''}`),
  ];
}
