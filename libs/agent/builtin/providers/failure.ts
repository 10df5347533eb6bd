import { z } from 'zod';
import { messageOf } from '#core/errors';

/** Whose failure it is decides what follows: a retry, an error for the operator, or a scored result. */
export interface Failure {
  kind: 'outage' | 'credentials' | 'quota' | 'endpoint' | 'context_limit' | 'refusal' | 'rejected';
  message: string;
}

const text = z.string().catch('');
const detailSchema = z.object({ type: text, code: text, message: text });

/** Both SDKs keep the body in `error`. Anthropic's holds the details one level further down. */
const sdkErrorSchema = z.object({
  error: z.union([
    z.object({ error: detailSchema }).transform((body) => body.error),
    detailSchema,
    z.string().transform((message) => ({ type: '', code: '', message })),
  ]),
});

const KIND_OF_CODE = new Map<string, Failure['kind']>([
  ['authentication_error', 'credentials'],
  ['permission_error', 'credentials'],
  ['invalid_api_key', 'credentials'],
  ['billing_error', 'quota'],
  ['billing_hard_limit_reached', 'quota'],
  ['insufficient_quota', 'quota'],
  ['model_not_found', 'endpoint'],
  ['context_length_exceeded', 'context_limit'],
  ['exceed_context_size_error', 'context_limit'],
  ['request_too_large', 'context_limit'],
  ['invalid_prompt', 'refusal'],
  ['bio_policy', 'refusal'],
  ['cyber_policy', 'refusal'],
  ['content_filter', 'refusal'],
]);

// A message may quote what the agent wrote. So a pattern that excuses the agent must match from the start.
const KIND_OF_MESSAGE: [RegExp, Failure['kind']][] = [
  [
    /^(Your credit balance is too low|You have reached your (specified )?(workspace )?API usage limits)/,
    'quota',
  ],
  [
    /^Request too large|prompt is too long|maximum context length|exceeds? (the )?(available )?context/i,
    'context_limit',
  ],
  [/^Output blocked by content filtering/, 'refusal'],
  // Local servers answer 500 when the model's own tool call is malformed.
  [/^(error parsing tool call|Failed to parse (input|tool call))/i, 'rejected'],
];

function kindOfStatus(status: number): Failure['kind'] {
  if (status === 401 || status === 403) return 'credentials';
  if (status === 402) return 'quota';
  if (status === 404 || status === 405 || status < 400) return 'endpoint';
  if (status === 413) return 'context_limit';
  return status === 408 || status === 409 || status === 429 || status >= 500 ? 'outage' : 'rejected';
}

/** Node hides why a connection failed at the end of a chain of causes. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause !== undefined ? rootCause(error.cause) : error;
}

/** `status` is that of a response which was not a success. There is none when a connection or a stream failed. */
export function failureOf(error: unknown, status: number | undefined): Failure {
  const { type = '', code = '', message = '' } = sdkErrorSchema.safeParse(error).data?.error ?? {};
  const withoutStatus = type === 'invalid_request_error' ? 'rejected' : 'outage';
  const kind =
    KIND_OF_CODE.get(code) ??
    KIND_OF_CODE.get(type) ??
    KIND_OF_MESSAGE.find(([pattern]) => pattern.test(message))?.[1] ??
    (status === undefined ? withoutStatus : kindOfStatus(status));
  return { kind, message: messageOf(rootCause(error)) || messageOf(error) };
}

/** In milliseconds. The standard header holds seconds or a date. */
export function retryAfter(headers: Headers | undefined): number | undefined {
  const standard = headers?.get('retry-after') ?? '';
  const readings = [
    Number.parseFloat(headers?.get('retry-after-ms') ?? ''),
    Number.parseFloat(standard) * 1000,
    Date.parse(standard) - Date.now(),
  ];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
