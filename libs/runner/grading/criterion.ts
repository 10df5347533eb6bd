import { stripVTControlCharacters } from 'node:util';
import { RedactedStream } from '#agent/command/redacted-stream';
import { redactor } from '#core/secrets/redact';
import type { CommandCriterion } from '#core/tasks/task';
import type { CriterionResult } from '#core/trials/trial';
import { OutputKeeper } from '#sandbox/processes/output-keeper';
import type { Sandbox } from '#sandbox/sandbox';
import { strictScript } from './strict-shell.js';

const KEEP_BYTES = 64 * 1024;
/** The shell's exit codes for a program that it can't start, and for one that it can't find. */
const COULD_NOT_RUN = [126, 127];

interface CriterionOptions {
  /** Variables to set, and shell code to run first. */
  settings: { env: Record<string, string>; prelude: string };
  secrets: readonly string[];
  signal: AbortSignal;
}

/** Judges by the exit code alone. */
export async function runCriterion(
  { id, command, timeoutSeconds }: CommandCriterion,
  sandbox: Sandbox,
  { settings: { env, prelude }, secrets, signal }: CriterionOptions,
): Promise<CriterionResult> {
  // Redacted before it is cut, or half a secret could be left on each side of the gap.
  const stream = new RedactedStream(secrets);
  const output = new OutputKeeper(KEEP_BYTES);
  const { exitCode, limit } = await sandbox.run({
    argv: [...sandbox.shell, '-c', `exec 2>&1; ${prelude}${strictScript(command)}`, 'bash'],
    env,
    timeoutSeconds,
    signal,
    keepBytes: 0,
    onOutput: (_name, chunk) => output.add(Buffer.from(stream.write(chunk))),
  });
  output.add(Buffer.from(stream.end() + (limit ? `\n[stopped at the limit on ${limit}]\n` : '')));
  return {
    id,
    passed: exitCode === 0,
    exitCode,
    timedOut: limit === 'time',
    ...(exitCode !== null && COULD_NOT_RUN.includes(exitCode) && { couldNotRun: true }),
    // Some runners colour even a pipe. A colour may have split a secret, so it is redacted again.
    output: redactor(secrets)(stripVTControlCharacters(output.content().toString())),
  };
}
