/** What is at a path: `absent`, `folder`, `other`, `link TARGET`, or `file MODE DIGEST`. */
export type PathState = [path: string, state: string];

export interface ProgramRequests {
  /** For each name on the PATH, every path that decides which file it runs. A name that is not there is left out. */
  trace: { given: string[]; answer: [name: string, paths: PathState[]][] };
  /** Those of the paths that are no longer in these states. */
  changed: { given: PathState[]; answer: string[] };
  /** Copies the files among them to the grading folder. */
  save: { given: PathState[]; answer: null };
  /** Puts them in these states, with the files that were saved. */
  restore: { given: PathState[]; answer: null };
}

/** Runs in the image, on Pawl's own Node, so it works alike on an overlay and in a container. It answers one request. */
export const PROGRAM_SCRIPT = String.raw`
const fs = require('fs');
const { dirname, join } = require('path');
const [request, saved] = process.argv.slice(1);
const given = JSON.parse(fs.readFileSync(0, 'utf8'));
const isInImage = (path) => ![process.cwd(), '/pawl', '/proc', '/dev'].some((top) => (path + '/').startsWith(top + '/'));

function stateOf(path) {
  let stats;
  try { stats = fs.lstatSync(path); } catch { return 'absent'; }
  if (stats.isSymbolicLink()) return 'link ' + fs.readlinkSync(path);
  if (!stats.isFile()) return stats.isDirectory() ? 'folder' : 'other';
  const [hash, file, chunk] = [require('crypto').createHash('sha256'), fs.openSync(path), Buffer.allocUnsafe(2 ** 18)];
  for (let count; (count = fs.readSync(file, chunk)); ) hash.update(chunk.subarray(0, count));
  fs.closeSync(file);
  return 'file ' + (stats.mode & 0o777) + ' ' + hash.digest('hex');
}

const known = new Map();
const startOf = (path) => [path, known.get(path) ?? known.set(path, stateOf(path)).get(path)];

/** Each folder, link and file that the kernel passes on its way along the path. */
function stepsOf(path) {
  const steps = [];
  for (let at = '/', names = path.split('/'); names.length > 0 && steps.length < 200; ) {
    const next = join(at, names.shift());
    if (!isInImage(next)) break;
    const [, state] = steps[steps.push(startOf(next)) - 1];
    if (!state.startsWith('link ')) at = next;
    else names.unshift(...state.slice(5).split('/'));
    if (state.startsWith('link /')) at = '/';
  }
  return steps;
}

function trace(name) {
  const earlier = [];
  for (const folder of process.env.PATH.split(':').filter((one) => one.startsWith('/') && isInImage(one))) {
    const steps = stepsOf(join(folder, name));
    if (fs.existsSync(join(folder, name))) return [[name, [...earlier, ...steps]]];
    earlier.push(steps.at(-1));
  }
  return [];
}

const copyOf = (state) => join(saved, state.split(' ')[2]);

function restore([path, state]) {
  if (stateOf(path) === state) return;
  fs.rmSync(path, { recursive: true, force: true });
  if (state === 'absent') return;
  fs.mkdirSync(state === 'folder' ? path : dirname(path), { recursive: true });
  if (state.startsWith('link ')) fs.symlinkSync(state.slice(5), path);
  if (!state.startsWith('file ')) return;
  fs.copyFileSync(copyOf(state), path);
  fs.chmodSync(path, Number(state.split(' ')[1]));
}

const answers = {
  trace: () => given.flatMap(trace),
  changed: () => given.filter(([path, state]) => stateOf(path) !== state).map(([path]) => path),
  save: () => given.forEach(([path, state]) => state.startsWith('file ') && fs.copyFileSync(path, copyOf(state))),
  restore: () => given.forEach(restore),
};
process.stdout.write(JSON.stringify(answers[request]() ?? null));
`;
