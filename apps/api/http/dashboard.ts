import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { PACKAGE_ROOT } from '#core/package-root';

/** The dashboard's files hold no data, so they need no token. Its own router owns every path below /projects. */
export async function serveDashboard(fastify: FastifyInstance): Promise<void> {
  await fastify.register(async (scope) => {
    await scope.register(fastifyStatic, {
      root: fileURLToPath(new URL('dist/dashboard', PACKAGE_ROOT)),
      suppressWarning: true,
    });
    scope.get('/projects/*', (_request, reply) => reply.sendFile('index.html'));
  });
}
