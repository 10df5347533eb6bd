import { ConfigurationError } from '#core/errors';

const DEFAULT_PROVIDER_CONCURRENCY = 64;

/** What a server reads from its environment. A variable that is empty counts as unset. */
export interface Settings {
  databaseUrl?: string;
  redisUrl?: string;
  logLevel?: string;
  requestsPerMinute?: number;
  providerConcurrency: number;
}

export function settingsFrom(env: NodeJS.ProcessEnv): Settings {
  const read = (name: string, isValid: (value: string) => boolean, example: string): string | undefined => {
    const value = env[name] || undefined;
    if (value && !isValid(value))
      throw new ConfigurationError(`${name} is not valid. Write it as ${example}, or unset it.`);
    return value;
  };
  const count = (name: string): number | undefined =>
    Number(read(name, (value) => /^[1-9]\d{0,8}$/.test(value), 'a whole number from 1 up')) || undefined;
  return {
    databaseUrl: read(
      'DATABASE_URL',
      (value) => /^postgres(ql)?:\/\//.test(value),
      'postgresql://user:password@host:5432/pawl',
    ),
    redisUrl: read(
      'REDIS_URL',
      (value) => /^rediss?:\/\//.test(value) && URL.canParse(value),
      'redis://host:6379',
    ),
    logLevel: read(
      'PAWL_LOG_LEVEL',
      (value) => /^(debug|info|warn|error|silent)$/.test(value),
      'debug, info, warn, error or silent',
    ),
    requestsPerMinute: count('PAWL_REQUESTS_PER_MINUTE'),
    providerConcurrency: count('PAWL_PROVIDER_CONCURRENCY') ?? DEFAULT_PROVIDER_CONCURRENCY,
  };
}
