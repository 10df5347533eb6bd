import type { Command } from 'commander';
import { type Line, print, printJson } from './output/terminal.js';

export const EXIT_NEGATIVE = 1;
export const EXIT_ERROR = 2;
export const EXIT_INTERRUPTED = 130;

export interface Result {
  json: unknown;
  lines: Line[];
  /** The command worked, and its answer is no: exit 1. */
  isNegative?: boolean;
  /** It has something to show, and yet it failed: exit 2. */
  isError?: boolean;
  /** It shows what it had done by then: exit 130. */
  isInterrupted?: boolean;
}

export interface Options {
  json?: boolean;
}

/** Ends a command's definition: adds `--json`, and prints what the handler returns in the form asked for. */
export function act<Args extends unknown[]>(
  command: Command,
  handler: (...args: Args) => Promise<Result | undefined>,
): void {
  command.option('--json', 'print the result as JSON').action(async (...args: unknown[]) => {
    const result = await handler(...(args as Args));
    if (result) report(result, command.opts<Options>());
  });
}

export function report({ json, lines, isNegative, isError, isInterrupted }: Result, options: Options): void {
  if (options.json) printJson(json);
  else print(...lines);
  if (isInterrupted) process.exitCode = EXIT_INTERRUPTED;
  else process.exitCode = isError ? EXIT_ERROR : isNegative ? EXIT_NEGATIVE : 0;
}
