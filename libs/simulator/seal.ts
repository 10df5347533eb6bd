import { createHash, randomBytes } from 'node:crypto';

export function newId(prefix: string): string {
  return `${prefix}${randomBytes(12).toString('hex')}`;
}

/** Shows that a client changed what it should replay. It has no key, so it holds across restarts. */
export function sign(text: string): string {
  return createHash('sha256').update(`simulator:${text}`).digest('base64url');
}

/** Stands in for encrypted content: opaque to a client, and it carries its own text. */
export function seal(text: string): string {
  const encoded = Buffer.from(text).toString('base64url');
  return `${encoded}.${sign(encoded)}`;
}

export function unseal(sealed: string): string | undefined {
  const [encoded = ''] = sealed.split('.');
  return sealed === `${encoded}.${sign(encoded)}` ? Buffer.from(encoded, 'base64url').toString() : undefined;
}
