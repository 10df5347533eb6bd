import { type AgentConfig, describeAgent, isProgram } from '#core/agents/config';
import { baseUrlAt } from '#core/agents/fields';
import { ConfigurationError } from '#core/errors';
import { formatCount } from '#core/format';
import { composeHarness } from '#core/harness/harness';
import type { TraceEvent } from '#core/sessions/trace';
import { hasSolution } from '#core/tasks/grader-proof';
import { harnessAt, type LoadedProject } from '#formats/project';
import { checkTask } from '#runner/check-task';
import { createRunner, type Runner } from '#runner/runner';
import type { Model } from '#simulator/model';
import { startSimulator } from '#simulator/simulator';
import { bash, toolsFor } from '#simulator/starter/calls';
import { oneLine } from '../../output/terminal.js';
import { openHome } from '../../server/home.js';
import { interrupted } from '../../server/interrupt.js';

// Runs the agent and a grader in the real sandbox, in ways that can't spend.

const FILE = 'pawl-doctor.txt';
const SESSION = { prompt: `Write ok to ${FILE}.`, budget: { maxTurns: 20, maxWallSeconds: 120 } };
/** An agent that holds its own key is cut off from its model, and may wait for it for ever. */
const CUT_OFF_SECONDS = 5;

const writesTheFile: Model = ({ messages, tools }) => {
  const isFirstTurn = messages.every(({ role }) => role !== 'assistant');
  const toolCalls = isFirstTurn ? toolsFor(tools)?.([bash(`echo ok > ${FILE}`)]) : undefined;
  return toolCalls ? { toolCalls } : { text: 'Done.' };
};

async function runnerFor({ blobs }: LoadedProject): Promise<Runner> {
  return createRunner({ home: await openHome(process.env), blobs, env: process.env });
}

/**
 * Its model, if Pawl provides that, is the simulator at `url`. It can write to no mount, and one that may hold a key
 * of its own gets no network.
 */
function harmless(agent: AgentConfig, url: string): AgentConfig {
  const access = 'mounts' in agent && {
    network: isProgram(agent) ? agent.network : [],
    mounts: agent.mounts.map(({ path }) => ({ path, writable: false })),
  };
  const model = 'model' in agent && { simulated: true, baseUrl: baseUrlAt(url, agent.provider) };
  return Object.assign({}, agent, access, model);
}

/** One session in an empty worktree, under the committed harness, so that its hooks and servers start too. */
export async function rehearseAgent(project: LoadedProject): Promise<string> {
  const { agent, policy, checkout } = project.registration;
  const files = await harnessAt('HEAD', project, agent);
  for await (const { content } of files.blobs.readBlobs(files.blobs.digests))
    project.blobs.addContent(content);
  const events: TraceEvent[] = [];
  const simulator = await startSimulator({ model: writesTheFile });
  const plan = {
    ...SESSION,
    ...(agent.kind === 'command' && { budget: { maxWallSeconds: CUT_OFF_SECONDS } }),
    agent: harmless(agent, simulator.url),
    harness: composeHarness(files.found.map(({ payload }) => payload)),
    workspace: project.blobs.addTree([]),
    limits: policy.limits,
    prices: policy.prices,
    privatePaths: checkout?.privatePaths ?? [],
  };
  const { stopReason, patch } = await (
    await runnerFor(project)
  )
    .runSession(plan, { emit: (event) => events.push(event), signal: interrupted })
    .finally(() => simulator.close());

  if (agent.kind === 'command')
    return 'it starts in the sandbox; it got no network, so that it could not spend';
  const calls = events.filter(({ type }) => type === 'model_reply').length;
  const stop = events.findLast((event) => event.type === 'stop');
  const toolError = events.findLast((event) => event.type === 'tool_result' && event.isError);
  if (stopReason !== 'completed')
    throw new ConfigurationError(`${describeAgent(agent)} did not finish a session. ${stop?.detail ?? ''}`);
  if (toolError?.type === 'tool_result' && !patch.includes(FILE))
    throw new ConfigurationError(
      `It could not write a file with its shell: ${oneLine(toolError.output, 300)}`,
    );
  return `it made ${formatCount(calls, 'call')} to a simulated model${patch.includes(FILE) ? ', and wrote a file' : ''} in the sandbox`;
}

/** The first holdout task that has a solution, with it and without. */
export async function rehearseGrader(project: LoadedProject): Promise<string> {
  const { tasks, policy, checkout } = project.registration;
  const holdout = tasks.filter(({ spec }) => spec.split === 'holdout');
  const task = holdout.find((one) => hasSolution(one)) ?? holdout[0];
  if (!task) return 'there is no task to try';
  const isOpenEnded = !hasSolution(task);
  const { finding, output } = await checkTask(
    await runnerFor(project),
    { task, limits: policy.limits, privatePaths: checkout?.privatePaths ?? [] },
    { rounds: 1, signal: interrupted, isOpenEnded },
  );
  if (finding !== 'ok')
    throw new ConfigurationError(
      `${task.id}: ${finding.replaceAll('_', ' ')}. ${oneLine(output.slice(-300), 300)} To try every task: pawl eval check`,
    );
  return isOpenEnded
    ? 'no task has a solution, so no grader was tried'
    : `${task.id} passes with its solution, and fails without`;
}
