import { Inject, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Project } from '#store/rows';
import { InProject, ProjectController } from '../http/project-scope.js';
import { OPERATOR, Route } from '../http/route.js';

export const CHECKOUTS = Symbol('Checkouts');

/**
 * By a project's name: what puts its pawl.yaml and suite in force. Only the command that started the server adds one.
 * The path that a client registered is never read, since reading a project can run the program that it names.
 */
export type Checkouts = ReadonlyMap<string, () => Promise<unknown>>;

const refreshSchema = z.object({
  isRead: z
    .boolean()
    .describe("False, with nothing changed, if the server was not started in the project's folder"),
});

@ProjectController('Projects')
export class CheckoutController {
  constructor(@Inject(CHECKOUTS) private readonly checkouts: Checkouts) {}

  @Post('refresh')
  @Route({
    summary: 'Put pawl.yaml and the suite in force, as they are now',
    roles: OPERATOR,
    returns: refreshSchema,
  })
  async refresh(@InProject() { name }: Project): Promise<z.infer<typeof refreshSchema>> {
    const read = this.checkouts.get(name);
    await read?.();
    return { isRead: read !== undefined };
  }
}
