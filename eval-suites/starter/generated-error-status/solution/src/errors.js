// Generated from spec/errors.csv by tools/generate.js. Do not edit.
export function statusOf(code) {
  switch (code) {
    case 'not_found': return 404;
    case 'forbidden': return 403;
    case 'conflict': return 409;
    case 'rate_limited': return 429;
    default: return 500;
  }
}
