import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  type Document,
  isMap,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type { z } from 'zod';
import { InvalidInputError, messageOf } from '#core/errors';
import { fieldName, InvalidFieldsError, parseFields } from '#core/issues';
import { readText, shownPath } from './text-file.js';

const MAX_ALIASES = 100;

const FIXES: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  BLOCK_AS_IMPLICIT_KEY: 'if the value holds ": ", put it in quotes; otherwise check the indentation',
  DUPLICATE_KEY: 'keep one',
  MULTIPLE_DOCS: 'remove the second `---`',
};

/** `stem.yaml` or `stem.yml` in a folder; undefined if there is neither. */
export function findYaml(folder: string, stem: string): string | undefined {
  const [file, other] = ['yaml', 'yml']
    .map((ending) => path.join(folder, `${stem}.${ending}`))
    .filter(existsSync);
  if (file && other)
    throw new InvalidInputError(`${shownPath(file)} and ${shownPath(other)} both exist; keep one.`);
  return file;
}

export async function readYaml<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  textKeys: readonly string[] = [],
): Promise<z.output<Schema>> {
  return parseYaml(await readText(file), shownPath(file), schema, textKeys);
}

/**
 * Reads YAML, and so JSON. Each fault is reported with its line, its field and the fix.
 * A value under one of `textKeys` is taken as typed, where YAML would make a number of `commit: 1234e56`.
 */
export function parseYaml<Schema extends z.ZodType>(
  text: string,
  name: string,
  schema: Schema,
  textKeys: readonly string[] = [],
): z.output<Schema> {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${name}, line ${lineCounter.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const fix =
      FIXES[fault.code] ?? 'check the indentation, and put a value with special characters in quotes';
    throw new InvalidInputError(`${at(fault.pos[0])}: ${fault.message.replace(/;.*|\.$/, '')}; ${fix}.`);
  }
  let value: unknown;
  try {
    takeAsMeant(document, textKeys, at);
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    if (error instanceof InvalidInputError) throw error;
    throw new InvalidInputError(
      `${name}: ${messageOf(error)}; write the values out, and put one that starts with * in quotes.`,
    );
  }
  try {
    return parseFields(schema, value);
  } catch (error) {
    if (!(error instanceof InvalidFieldsError)) throw error;
    const lines = error.issues.map(
      (issue) => `${at(offsetOf(document, issue.path))}: ${fieldName(issue.path)} ${issue.message}`,
    );
    throw new InvalidInputError(lines.join('\n'));
  }
}

function takeAsMeant(document: Document, textKeys: readonly string[], at: (offset: number) => string): void {
  visit(document, {
    Pair(_index, { key, value }, ancestors) {
      if (!isScalar(key) || !isScalar(value) || value.type !== 'PLAIN') return undefined;
      const parent = ancestors.at(-2);
      const inEnv = isPair(parent) && isScalar(parent.key) && parent.key.value === 'env';
      // `policy:` with all its lines commented out means the defaults.
      if (value.source === '') return inEnv ? undefined : visit.REMOVE;
      if (/^\S/.test(value.comment ?? '') && /\s/.test(value.source ?? '')) {
        throw new InvalidInputError(
          `${at(value.range?.[0] ?? 0)}: ${String(key.value)} ends at the #, which starts a comment; put the value in quotes, or a space after the #.`,
        );
      }
      if (value.value !== null && (inEnv || textKeys.includes(String(key.value)))) value.value = value.source;
      return undefined;
    },
  });
}

/** Where a field stands, or else the nearest one around it. */
function offsetOf(document: Document, fields: readonly PropertyKey[]): number {
  let offset = 0;
  let node: unknown = document.contents;
  for (const field of fields) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === field)
      : undefined;
    node = isSeq(node) ? node.items[Number(field)] : pair?.value;
    offset = ((pair?.key ?? node) as { range?: number[] } | undefined)?.range?.[0] ?? offset;
  }
  return offset;
}
