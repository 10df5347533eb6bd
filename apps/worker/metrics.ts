import { Counter, Histogram, Registry } from 'prom-client';

/** What the workers of this process have done since it started. */
export class WorkerMetrics {
  readonly registry = new Registry();

  readonly sessions = new Histogram({
    name: 'pawl_session_seconds',
    help: 'Sessions that ended here, by how they ended, from claim to stored end.',
    labelNames: ['ending'],
    buckets: [0.1, 1, 5, 15, 60, 300, 900, 3600],
    registers: [this.registry],
  });

  readonly reclaimed = new Counter({
    name: 'pawl_sessions_reclaimed_total',
    help: 'Sessions that this process ended because their worker was lost.',
    registers: [this.registry],
  });

  readonly rateLimited = new Counter({
    name: 'pawl_provider_rate_limited_total',
    help: 'Model calls that a provider refused with 429.',
    labelNames: ['provider'],
    registers: [this.registry],
  });
}
