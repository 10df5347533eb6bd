import { clock } from './clock.js';

export function extend(session, milliseconds) {
  return { ...session, expiresAt: session.expiresAt + milliseconds };
}

export function isExpired(session) {
  return clock.now() >= session.expiresAt;
}
