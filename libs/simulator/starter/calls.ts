import type { ToolDefinition } from '../model.js';
import type { FileEdit } from './tasks.js';

/** A call of one of the built-in agent's tools. */
export interface Call {
  name: string;
  input: object;
  /** The same in a shell, for an agent with other tools. */
  command: string;
}

interface ToolUse {
  name: string;
  input: object | string;
}

const BUILTIN_TOOLS = ['read', 'write', 'edit', 'bash'];
/** The shell tools of Claude Code and Codex, each with the input that runs a command. */
const SHELLS: { name: string; inputOf: (command: string) => ToolUse['input'] }[] = [
  { name: 'Bash', inputOf: (command) => ({ command }) },
  { name: 'exec_command', inputOf: (cmd) => ({ cmd }) },
  { name: 'shell_command', inputOf: (command) => ({ command }) },
  // Codex's newer models reach their tools through JavaScript.
  { name: 'exec', inputOf: (cmd) => `text(await tools.exec_command(${JSON.stringify({ cmd })}))` },
];

/** Puts a turn's calls to the tools that a request offers. Undefined if those can't do the work. */
export function toolsFor(
  tools: readonly ToolDefinition[],
): ((calls: readonly Call[]) => ToolUse[]) | undefined {
  const has = (wanted: string): boolean => tools.some(({ name }) => name === wanted);
  if (BUILTIN_TOOLS.every(has)) return (calls) => calls.map(({ name, input }) => ({ name, input }));
  const shell = SHELLS.find(({ name }) => has(name));
  if (!shell) return undefined;
  // One script, since these agents may run the calls of a turn at the same time.
  return (calls) =>
    calls.length === 0
      ? []
      : [{ name: shell.name, input: shell.inputOf(calls.map(({ command }) => command).join('\n')) }];
}

export function read(path: string, range?: { offset: number; limit: number }): Call {
  const reader = range ? `sed -n ${range.offset},${range.offset + range.limit - 1}p` : 'cat';
  return { name: 'read', input: { path, ...range }, command: `${reader} ${quoted(path)}` };
}

export function bash(command: string): Call {
  return { name: 'bash', input: { command }, command };
}

export function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** An edit of the lines that differ, with as much around them as makes the passage unique. */
export function edit({ path, before, after }: FileEdit): Call {
  const command = `printf %s ${quoted(after)} > ${quoted(path)}`;
  if (before === '') return { name: 'write', input: { path, content: after }, command };
  const [old, next] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const shared = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === next[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === next.at(-1 - tail)) tail++;

  const passage = (lines: string[]): string => lines.slice(head, lines.length - tail).join('');
  while (before.indexOf(passage(old)) !== before.lastIndexOf(passage(old))) {
    if (head > 0) head--;
    else tail--;
  }
  return { name: 'edit', input: { path, oldText: passage(old), newText: passage(next) }, command };
}
