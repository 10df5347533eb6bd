import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { VERSION } from '#core/version';
import { PREFIX } from './http/auth.js';
import { withIdempotencyKeys } from './http/idempotency.js';

function describe(app: INestApplication): OpenAPIObject {
  const base = new DocumentBuilder()
    .setTitle('Pawl')
    .setVersion(VERSION)
    .setDescription(
      'An id in a path may be shortened to its first four characters or more. `x-roles` says who may call.',
    )
    .addServer(PREFIX)
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'opaque' })
    .build();
  return withIdempotencyKeys(SwaggerModule.createDocument(app, base, { ignoreGlobalPrefix: true }));
}

/** Built on first request, since most starts serve one command and never need it. */
export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('api/docs', app, () => describe(app), {
    raw: ['json'],
    jsonDocumentUrl: `${PREFIX}/openapi.json`,
    customSiteTitle: 'Pawl API',
    swaggerOptions: { validatorUrl: null },
  });
}
