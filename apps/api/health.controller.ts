import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { InfrastructureError } from '#core/errors';
import { VERSION } from '#core/version';
import { Store } from '#store/store';
import { Route } from './http/route.js';

const healthSchema = z.object({ status: z.literal('ok'), version: z.string() });

@Controller('health')
@ApiTags('Server')
export class HealthController {
  constructor(private readonly store: Store) {}

  @Get()
  @Route({ summary: 'Whether the server and its database answer', roles: 'public', returns: healthSchema })
  async health(): Promise<z.infer<typeof healthSchema>> {
    await this.store.ping().catch(() => {
      throw new InfrastructureError('The database does not answer.');
    });
    return { status: 'ok', version: VERSION };
  }
}
