import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { InvalidInputError, TooLargeError } from '#core/errors';

const MAX_TEXT_BYTES = 2 * 2 ** 20;

/** A path as the user would type it from here. */
export function shownPath(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative.startsWith('../../') ? path.resolve(file) : relative || '.';
}

export function fileError(file: string, error: unknown): InvalidInputError {
  const { code } = error as NodeJS.ErrnoException;
  const cause = { ENOENT: 'there is no such file; check the path', EISDIR: 'this is a folder; name a file' }[
    code ?? ''
  ];
  return new InvalidInputError(`${shownPath(file)}: ${cause ?? `can't be read (${code})`}.`);
}

/** A file that a person wrote, without its BOM and with plain line ends. */
export async function readText(file: string): Promise<string> {
  const fail = (error: unknown): never => {
    throw fileError(file, error);
  };
  if ((await stat(file).catch(fail)).size > MAX_TEXT_BYTES) {
    throw new TooLargeError(
      `${shownPath(file)}: it is larger than ${MAX_TEXT_BYTES / 2 ** 20} MiB; shorten it.`,
    );
  }
  const bytes = await readFile(file).catch(fail);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new InvalidInputError(`${shownPath(file)}: this is not UTF-8 text; save it as UTF-8.`);
  }
}

export function writeError(file: string, error: unknown): InvalidInputError {
  const { code } = error as NodeJS.ErrnoException;
  const cause = { EEXIST: 'it exists already; name a new file', ENOENT: 'its folder does not exist' }[
    code ?? ''
  ];
  return new InvalidInputError(`${shownPath(file)}: ${cause ?? `can't be written (${code})`}.`);
}
