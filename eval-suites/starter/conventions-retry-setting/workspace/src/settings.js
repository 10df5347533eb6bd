export function loadSettings(env) {
  return {
    production: env.NODE_ENV === 'production',
  };
}
