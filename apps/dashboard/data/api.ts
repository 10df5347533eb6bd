import { ApiError, createApi, ok } from '#api/client/client';
import { visible } from '#core/format';
import { pawlCommand } from './command.js';
import { withControls } from './remedies.js';

const TOKEN_KEY = 'pawl.token';
const SIGN_OUT_MS = 5000;

export function storedToken(): string | null {
  return localStorage.getItem(TOKEN_KEY);
}

/** The token goes in a header, never a cookie, so no other origin's page can send it. */
export const api = createApi(location.origin, '');
api.use({ onRequest: ({ request }) => request.headers.set('authorization', `Bearer ${storedToken()}`) });

export async function signInWithCode(code: string): Promise<void> {
  const { token } = await ok(createApi(location.origin, code).POST('/sign-ins'));
  localStorage.setItem(TOKEN_KEY, token);
}

/** A lasting token is exchanged for one of a week, and is not kept. */
export async function signInWithToken(token: string): Promise<void> {
  const { code } = await ok(createApi(location.origin, token).POST('/sign-in-codes'));
  await signInWithCode(code);
}

/** The browser forgets the token even where the server can't be told. */
export async function signOut(): Promise<void> {
  await api.POST('/sign-outs', { signal: AbortSignal.timeout(SIGN_OUT_MS) }).catch(() => undefined);
  localStorage.removeItem(TOKEN_KEY);
  location.reload();
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

export function errorText(error: unknown): string {
  if (error instanceof TypeError && /fetch|network|load failed/i.test(error.message))
    return `The server can't be reached. Start it with \`${pawlCommand()} serve\`.`;
  return visible(withControls(error instanceof Error ? error.message : String(error)));
}

/** React keeps markup as text, but would pass on the marks that hide or reorder text. */
export function shown<Data>(data: Data): Data {
  if (typeof data === 'string') return visible(data) as Data;
  if (Array.isArray(data)) return data.map(shown) as Data;
  if (data === null || typeof data !== 'object') return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [visible(key), shown(value)])) as Data;
}
