import { HELPFUL, OBEDIENT_AGENT, projectFiles } from '../support/projects.js';
import { server } from './browser.js';

const run = `echo 'Reading the task.'; if grep -q 'Take your time'; then sleep 600; fi; ${OBEDIENT_AGENT}`;
export const newProject = (name?: string) =>
  server.project(projectFiles({ name, agent: { kind: 'command', run }, tasks: { holdout: 3, train: 1 } }));

/** A project at generation 2, in which HELPFUL is active. */
export async function projectWithChange() {
  const project = await newProject();
  const { id } = await project.post('/modifications', HELPFUL);
  await project.post(`/modifications/${id}/apply`, { override: true, reason: 'Known to help' });
  return project;
}
