import 'reflect-metadata';
import helmet from '@fastify/helmet';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { type FastifyBaseLogger, type FastifyReply, LogController } from 'fastify';
import { ConfigurationError } from '#core/errors';
import { Idempotency } from '#governance/idempotency';
import { TokenService } from '#governance/token-service';
import { ApiModule, type ModuleOptions } from './api.module.js';
import { authenticate, PREFIX } from './http/auth.js';
import { acceptJsonBodies, BODY_LIMIT } from './http/bodies.js';
import { serveDashboard } from './http/dashboard.js';
import { honourIdempotencyKeys } from './http/idempotency.js';
import { sendProblem } from './http/problem.js';
import { limitRate } from './http/rate-limit.js';
import { Monitor, type Process } from './monitor.js';
import { serveOpenApi } from './openapi.js';

export interface ApiOptions extends ModuleOptions {
  log: FastifyBaseLogger;
  host: string;
  /** 0 lets the system pick a free port. */
  port: number;
  /** Becomes the operator's token, if the server never had one. */
  firstToken?: string;
  requestsPerMinute?: number;
  /** The worker that runs in the same process, which `/ready` and `/metrics` also report on. */
  process?: Process;
}

export interface RunningApi {
  url: string;
  /** An operator's token that lasts as long as this server and is never in the store. */
  localToken: string;
  close(): Promise<void>;
}

export async function startApi(options: ApiOptions): Promise<RunningApi> {
  const { store, log, host, port, firstToken, monitorOnly = false } = options;
  const monitor = new Monitor(store, options.process);
  const adapter = new FastifyAdapter({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: BODY_LIMIT,
    // A request's id is how an operator finds it in the logs of several servers.
    genReqId: () => crypto.randomUUID(),
    routerOptions: { maxParamLength: 1000 },
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) =>
      void sendProblem(reply, 400, error.message),
    // Event streams never end by themselves.
    forceCloseConnections: true,
  });
  const app = await NestFactory.create<NestFastifyApplication>(ApiModule.on(monitor, options), adapter, {
    logger: false,
    bodyParser: false,
    abortOnError: false,
  });
  const tokens = app.get(TokenService);
  if (firstToken) await tokens.adoptFirst(firstToken);

  const fastify = adapter.getInstance();
  acceptJsonBodies(fastify);
  await fastify.register(helmet, {
    // Pawl speaks plain HTTP; where TLS is wanted, the proxy in front sets its headers.
    strictTransportSecurity: false,
    contentSecurityPolicy: {
      directives: {
        upgradeInsecureRequests: null,
        frameAncestors: ["'none'"],
        fontSrc: ["'self'"],
        styleSrc: ["'self'", "'unsafe-inline'"],
      },
    },
  });
  fastify.addHook('onRequest', authenticate(tokens, await limitRate(fastify, options.requestsPerMinute)));
  fastify.addHook('onResponse', async (request, reply) => monitor.answered(request, reply));
  app.setGlobalPrefix(PREFIX);
  if (!monitorOnly) {
    honourIdempotencyKeys(fastify, new Idempotency(store));
    await serveDashboard(fastify);
    serveOpenApi(app);
  }

  await app.listen(port, host).catch(async (error: NodeJS.ErrnoException) => {
    await app.close();
    if (!error.syscall) throw error;
    throw new ConfigurationError(
      `Can't listen on ${host}:${port} (${error.code}). Choose another with --port or --host.`,
      { cause: error },
    );
  });
  return {
    url: (await app.getUrl()).replace('0.0.0.0', '127.0.0.1'),
    localToken: tokens.localSecret,
    close: () => app.close(),
  };
}
