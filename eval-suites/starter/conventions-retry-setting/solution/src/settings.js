export function loadSettings(env) {
  return {
    production: env.NODE_ENV === 'production',
    maxRetries: Number(env.RELAY_MAX_RETRIES ?? 3),
  };
}
