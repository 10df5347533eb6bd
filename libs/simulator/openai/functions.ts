import { z } from 'zod';
import type { ToolDefinition } from '../model.js';
import { ApiError, firstRepeat } from '../protocol.js';
import { firstOptionalProperty, isOpenObject, subschemas } from '../strict-schema.js';

export const callIdSchema = z.string().min(1).max(64);

export const functionSchema = z.looseObject({
  name: z
    .string()
    .max(64)
    .regex(
      /^[a-zA-Z0-9_-]+$/,
      "string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'",
    ),
  description: z.string().nullish(),
  parameters: z.record(z.string(), z.unknown()).nullish(),
  strict: z.boolean().nullish(),
});
type FunctionTool = z.infer<typeof functionSchema>;

const NOT_IN_STRICT_MODE = ['oneOf', 'allOf', 'not', 'if', 'dependentRequired', 'dependentSchemas'];

export function checkedFunctions(functions: readonly FunctionTool[]): ToolDefinition[] {
  const repeated = firstRepeat(functions.map(({ name }) => name));
  if (repeated) throw new ApiError(400, `Duplicate function name: '${repeated}'.`, { param: 'tools' });
  return functions.map((tool) => {
    const problem = schemaProblem(tool);
    if (problem) {
      const detail = { code: 'invalid_function_parameters', param: 'tools' };
      throw new ApiError(400, `Invalid schema for function '${tool.name}': ${problem}`, detail);
    }
    return { name: tool.name, description: tool.description ?? '', parameters: tool.parameters };
  });
}

function schemaProblem({ parameters, strict }: FunctionTool): string | undefined {
  if (!parameters || Object.keys(parameters).length === 0) return undefined;
  if (parameters.type !== 'object') return `schema must be a JSON Schema of 'type: "object"'.`;
  if (!strict) return undefined;
  for (const [schema, path] of subschemas(parameters)) {
    const context = `In context=(${path.map((step) => `'${step}'`).join(', ')}),`;
    if (isOpenObject(schema))
      return `${context} 'additionalProperties' is required to be supplied and to be false.`;
    const optional = firstOptionalProperty(schema);
    if (optional !== undefined) {
      return `${context} 'required' is required to be supplied and to be an array including every key in properties. Missing '${optional}'.`;
    }
    const keyword = NOT_IN_STRICT_MODE.find((name) => name in schema);
    if (keyword) return `${context} '${keyword}' is not permitted.`;
  }
  return undefined;
}
