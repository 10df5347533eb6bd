// Generated from spec/media.types by tools/generate.js. Do not edit.
const types = new Map([
  ['html', 'text/html'],
  ['htm', 'text/html'],
  ['js', 'text/javascript'],
  ['mjs', 'text/javascript'],
  ['png', 'image/png'],
]);

export function contentType(path) {
  return types.get(path.split('.').pop()) ?? 'application/octet-stream';
}
