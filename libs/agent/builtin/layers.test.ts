import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { composeHarness, type Member, withChange } from '#core/harness/harness';
import { PAYLOAD_KINDS, slotOf } from '#core/payloads/payload';
import { ARTIFACT_KINDS, exampleText } from '#core/payloads/testing/examples';
import { testRunner } from '#runner/testing/run-task';
import type { ModelRequest } from '#simulator/model';
import { startSimulator } from '#simulator/simulator';
import { LAYER_CASES, LAYER_TASK } from '../testing/layer-cases.js';

test('every kind has a case, and the manual shows each example as it is', () => {
  expect(LAYER_CASES.map(({ payload }) => payload.kind).toSorted()).toEqual(ARTIFACT_KINDS.toSorted());
  const manual = readFileSync(new URL('../../../docs/reference/layers.md', import.meta.url), 'utf8');
  for (const kind of PAYLOAD_KINDS) expect(manual).toContain(exampleText(kind));
});

test.each(LAYER_CASES)(
  '$payload.kind takes effect in a trial, and its removal leaves no trace',
  async (layerCase) => {
    const { payload, model } = layerCase;
    const received: ModelRequest[] = [];
    const simulator = await startSimulator({ model, onRequest: (request) => received.push(request) });
    onTestFinished(() => simulator.close());
    const runner = await testRunner();
    async function trial(members: Member[]) {
      const { events } = await runner.run(LAYER_TASK, {
        agent: {
          kind: 'builtin',
          provider: 'anthropic',
          model: 'm',
          baseUrl: simulator.url,
          simulated: true,
        },
        harness: composeHarness(members.map((member) => member.payload)),
      });
      const requests = received.splice(0);
      const artifacts = events.flatMap((event) =>
        event.type === 'artifact' ? `${event.artifact} ${event.status}` : [],
      );
      return {
        artifacts,
        observed: layerCase.observe(requests),
        sent: JSON.stringify(requests.map(({ body }) => body)),
      };
    }

    const applied = withChange([], { id: 'change', payload });
    const before = await trial([]);
    const during = await trial(applied);
    const after = await trial(
      withChange(applied, { id: 'undo', payload: { kind: 'removal', modification: 'change' } }),
    );

    expect(before.observed).toEqual(layerCase.without);
    expect(during.observed).toEqual(layerCase.with);
    expect(during.artifacts).toEqual([`${slotOf(payload)} available`, `${slotOf(payload)} loaded`]);
    expect(during.sent).not.toBe(before.sent);
    expect(after).toEqual(before);
  },
);
