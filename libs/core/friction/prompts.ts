import type { TraceEvent } from '../trace.js';
import type { Call } from './calls.js';

const ASSENT =
  /^(?:(?:yes|y|yep|yeah|ok|okay|sure|please|continue|proceed|go ahead|go on|keep going|carry on|do it|do that|sounds good|recommended) )+$/;

/** Whether it tells the agent nothing but to go on. */
function isAssent(text: string): boolean {
  return (
    text.length <= 60 &&
    ASSENT.test(
      `${
        text
          .toLowerCase()
          .match(/[\p{L}\p{N}]+/gu)
          ?.join(' ') ?? ''
      } `,
    )
  );
}

/** Claude Code reports answers as `"question"="answer"`. */
function answersIn(output: string): string[] {
  const answers = [...output.matchAll(/"="([^"]*)"/g)].map(([, answer = '']) => answer);
  return answers.length > 0 ? answers : [output];
}

/** Where the agent made a person act, and learned nothing. In a task nobody can answer, so any question counts. */
export function avoidablePrompts(
  events: readonly TraceEvent[],
  calls: readonly Call[],
  isTask: boolean,
): number[] {
  const asked = new Set<string>();
  const found = calls
    .filter(({ kind }) => kind === 'ask')
    .flatMap(({ call, result, at }) => {
      const question = JSON.stringify(call.input);
      const isAvoidable = isTask || asked.has(question) || answersIn(result.output).every(isAssent);
      if (!result.isError) asked.add(question);
      return isAvoidable ? [at] : [];
    });

  // The reply with which the agent ended its turn. After an interruption or an error there is none.
  let closing: { at: number; text: string } | undefined;
  for (const [at, event] of events.entries()) {
    if (event.parentCallId !== undefined) continue;
    if (event.type === 'prompt' && closing && isAssent(event.text)) found.push(at);
    if (event.type === 'model_reply') closing = { at, text: event.text };
    const isCutShort =
      event.type === 'model_error' || (event.type === 'stop' && event.reason !== 'completed');
    if (event.type === 'prompt' || event.type === 'tool_call' || isCutShort) closing = undefined;
  }
  const didWork = calls.some(({ mayChange, result }) => mayChange && !result.isError);
  if (isTask && !didWork && closing?.text.trimEnd().endsWith('?')) found.push(closing.at);
  return found.toSorted((a, b) => a - b);
}
