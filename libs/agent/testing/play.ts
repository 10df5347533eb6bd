import type { Model, ModelRequest, Reply } from '#simulator/model';

export function call(name: string, input: unknown): Reply {
  return { toolCalls: [{ name, input }] };
}

export function isSubagent(request: ModelRequest) {
  return request.system.startsWith('You are a subagent');
}

/**
 * Gives each transcript its replies in order, then says that it is done. It keeps no state and fixes
 * each call's id, so one model serves many trials, and equal trials send equal requests.
 * A subagent's replies may be chosen by its task.
 */
export function play(main: Reply[], subagent: Reply[] | Record<string, Reply[]> = []): Model {
  return (request) => {
    const task = request.messages[0]!.text.split('\n')[0]!;
    const forSubagent = Array.isArray(subagent) ? subagent : (subagent[task] ?? []);
    const turn = request.messages.filter(({ role }) => role === 'assistant').length;
    const reply = (isSubagent(request) ? forSubagent : main)[turn] ?? { text: 'Done.' };
    const speaker = isSubagent(request) ? `sub_${task.replace(/\W/g, '').slice(0, 20)}` : 'main';
    return {
      ...reply,
      toolCalls: reply.toolCalls?.map((one, index) => ({ id: `${speaker}_${turn}_${index}`, ...one })),
    };
  };
}

/** What the tools told the model, by its last request. */
export function resultsIn(requests: readonly ModelRequest[]) {
  return requests.at(-1)!.messages.flatMap(({ role, text }) => (role === 'tool' ? [text] : []));
}
