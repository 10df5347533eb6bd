type Schema = Record<string, unknown>;

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A JSON Schema and every schema below it, each with its path. */
export function* subschemas(schema: unknown, path: string[] = []): Generator<[Schema, string[]]> {
  if (!isSchema(schema)) return;
  yield [schema, path];
  yield* subschemas(schema.items, [...path, 'items']);
  for (const keyword of ['properties', '$defs', 'definitions', 'anyOf', 'allOf', 'oneOf']) {
    for (const [name, child] of Object.entries(schema[keyword] ?? {})) {
      yield* subschemas(child, [...path, keyword, name]);
    }
  }
}

export function isOpenObject(schema: Schema): boolean {
  return [schema.type].flat().includes('object') && schema.additionalProperties !== false;
}

export function firstOptionalProperty(schema: Schema): string | undefined {
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  return Object.keys(schema.properties ?? {}).find((name) => !required.includes(name));
}
