// Installs and builds, each only if its inputs have changed. Node alone can run this, on a fresh clone.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const NO_TELEMETRY = { CHECKPOINT_DISABLE: '1', PRISMA_HIDE_UPDATE_MESSAGE: '1', SCARF_ANALYTICS: 'false' };
const SOURCES = [
  'apps',
  'libs',
  'bench',
  'prisma',
  'scripts/bundle.js',
  'package-lock.json',
  'tsconfig.base.json',
  'tsconfig.json',
  'tsconfig.build.json',
];
const NOT_SOURCE =
  /^libs\/store\/generated\/|^apps\/api\/client\/schema\.ts$|\.test\.ts$|\/testing\/|node_modules/;
const STAMP = 'dist/.built';
/** By its path, since `tsc` may be the slower TypeScript 6, which the code generators need as a library. */
const TSC = 'node_modules/typescript-native/bin/tsc';

/** Standard output is left to the command that follows, and to `npm pack --json`. */
function run(program, ...args) {
  const PATH = [path.resolve('node_modules/.bin'), process.env.PATH].join(path.delimiter);
  try {
    execFileSync(program, args, { stdio: ['ignore', 2, 2], env: { ...process.env, ...NO_TELEMETRY, PATH } });
  } catch (error) {
    console.error(`\`${program} ${args.join(' ')}\` failed${error.code ? ` (${error.code})` : ''}.`);
    process.exit(1);
  }
}

function digestOf(roots) {
  const hash = createHash('sha256');
  const files = roots.flatMap((root) =>
    statSync(root).isFile()
      ? root
      : readdirSync(root, { recursive: true }).map((file) => path.join(root, file)),
  );
  for (const file of files.filter((name) => !NOT_SOURCE.test(name) && statSync(name).isFile()).sort()) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

/** By npm's own list of what it installed, so an install by hand counts too. */
function isInstalled() {
  const packagesOf = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {});
  const installed = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json')).every(
    ([place, { version, optional, devOptional }]) =>
      !place || optional || devOptional || installed[place]?.version === version,
  );
}

if (!isInstalled()) {
  console.error('Installing…');
  run(
    'npm',
    'ci',
    '--include=dev',
    '--ignore-scripts',
    '--global=false',
    '--dry-run=false',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  );
}

const digest = digestOf(SOURCES.filter(existsSync));
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== digest) {
  console.error('Building…');
  rmSync('dist', { recursive: true, force: true });
  run('prisma', 'generate', '--no-hints');
  // Types are checked by `npm run typecheck`, which needs the client's types, which need this build.
  run(process.execPath, TSC, '-p', 'tsconfig.build.json', '--noCheck');
  run(process.execPath, 'scripts/bundle.js');
  run(process.execPath, 'scripts/client-types.js');
  run('vite', 'build', 'apps/dashboard', '--logLevel=warn');
  writeFileSync(STAMP, digest);
}
