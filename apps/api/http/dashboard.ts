import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { PACKAGE_ROOT } from '#core/package-root';

const ROOT = fileURLToPath(new URL('dist/dashboard/', PACKAGE_ROOT));

/** An asset is named by a hash of its content, so a browser need never ask for it again. */
function keepAssets(reply: FastifyReply, path: string): void {
  if (path.startsWith(`${ROOT}assets/`))
    void reply.header('cache-control', 'public, max-age=31536000, immutable');
}

/** The dashboard's files hold no data, so they need no token. Its own router owns every path below /projects. */
export async function serveDashboard(fastify: FastifyInstance): Promise<void> {
  await fastify.register(async (scope) => {
    await scope.register(fastifyStatic, { root: ROOT, suppressWarning: true, setHeaders: keepAssets });
    scope.get('/projects/*', (_request, reply) => reply.sendFile('index.html'));
  });
}
