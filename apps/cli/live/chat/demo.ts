import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { Checkout } from '#formats/git/checkout';
import { GitRepository } from '#formats/git/repository';
import { loadSuite } from '#formats/suite';
import { demoModel, registerDemo } from '../../demo-project.js';
import type { Connection } from '../../server/connect.js';
import { STARTER_SUITE } from '../../starter-suite.js';
import { LiveClient } from '../live-client.js';
import { runChat } from './run-chat.js';

const TASK = 'build-slugify';

/** A chat with the simulated model, in a throwaway repository, about one of the few tasks that it knows. */
export async function runDemoChat(connection: Connection): Promise<void> {
  const root = await mkdtemp(path.join(tmpdir(), 'pawl-chat-'));
  try {
    await cp(path.join(STARTER_SUITE, TASK, 'workspace'), root, { recursive: true });
    const identity = [
      '-c',
      'user.name=Pawl',
      '-c',
      'user.email=pawl@localhost',
      '-c',
      'commit.gpgSign=false',
    ];
    for (const args of [['init'], ['add', '--all'], ['commit', '--no-verify', '--message=Start']])
      await execa('git', [...identity, ...args], { cwd: root });
    const checkout = new Checkout(await GitRepository.at(root), STARTER_SUITE);
    const { tasks } = await loadSuite(STARTER_SUITE, STARTER_SUITE);
    const opening = registerDemo(connection, demoModel({ maxUsd: 0 }), 'chat-demo').then((scope) =>
      LiveClient.open({ scope, checkout }, {}),
    );
    await runChat(opening, tasks.find(({ id }) => id === TASK)?.spec.prompt.trim());
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}
