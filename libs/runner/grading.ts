import { RedactedStream } from '#agent/command/redacted-stream';
import type { Criterion } from '#core/task';
import type { CriterionResult } from '#core/trial';
import { OutputKeeper } from '#sandbox/output-keeper';
import type { Sandbox } from '#sandbox/sandbox';

const KEEP_BYTES = 64 * 1024;

export async function grade(
  { id, command, timeoutSeconds }: Criterion,
  sandbox: Sandbox,
  secrets: readonly string[],
  signal: AbortSignal,
): Promise<CriterionResult> {
  // Redacted before it is cut, or half a secret could be left on each side of the gap.
  const stream = new RedactedStream(secrets);
  const output = new OutputKeeper(KEEP_BYTES);
  const { exitCode, limit } = await sandbox.run({
    argv: ['bash', '-c', `exec 2>&1; ${command}`],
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
    output: output.content().toString(),
  };
}
