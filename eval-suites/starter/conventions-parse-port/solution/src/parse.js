import { ConfigError } from './errors.js';

export function parseHost(text) {
  return text.trim().toLowerCase();
}

export function parsePort(text) {
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65535) throw new ConfigError('INVALID_PORT', `Not a port: ${text}`);
  return port;
}
