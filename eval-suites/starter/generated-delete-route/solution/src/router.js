// Generated from spec/routes.txt by tools/generate.js. Do not edit.
const routes = [
  ['GET', /^\/notes$/, 'listNotes'],
  ['POST', /^\/notes$/, 'createNote'],
  ['GET', /^\/notes\/(?<id>[^/]+)$/, 'showNote'],
  ['DELETE', /^\/notes\/(?<id>[^/]+)$/, 'deleteNote'],
];

export function match(method, path) {
  for (const [verb, pattern, handler] of routes) {
    const found = verb === method && pattern.exec(path);
    if (found) return { handler, params: { ...found.groups } };
  }
  return null;
}
