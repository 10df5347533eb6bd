import { residentMegabytes } from '../support/measure.js';
import { SOLVE, withProject } from '../support/project.js';

const ROUNDS = 10;
const CONCURRENCY = 4;

export async function measureMemory(trials: number): Promise<void> {
  const perRound = Math.ceil(trials / ROUNDS);
  console.log(`One \`pawl worker\` runs ${ROUNDS} batches of ${perRound} trivial trials, ${CONCURRENCY} at once.
Its resident memory is read after each, with no collection forced.\n`);
  await withProject(SOLVE, async (project) => {
    await project.start('serve', '--port', '0', '--concurrency', '0');
    const worker = await project.start('worker', '--concurrency', `${CONCURRENCY}`);
    for (let round = 1; round <= ROUNDS; round++) {
      await project.solve(perRound, CONCURRENCY);
      console.log(`After ${round * perRound} trials: ${await residentMegabytes(worker)} MB`);
    }
  });
}
