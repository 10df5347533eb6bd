import path from 'node:path';
import picomatch from 'picomatch';
import semver from 'semver';
import { z } from 'zod';
import { parseJson } from '#core/json';
import { quoted } from '../paths.js';
import { optionsIn } from './pipeline.js';
import type { Snapshot } from '../snapshot.js';
import { DEPS, periodEnd, type Project, type Install } from './toolchain.js';

const namesSchema = z.record(z.string(), z.string()).catch({});
const globsSchema = z.array(z.string());
const manifestSchema = z.object({
  scripts: namesSchema,
  engines: namesSchema,
  packageManager: z.string().catch(''),
  dependencies: namesSchema,
  devDependencies: namesSchema,
  optionalDependencies: namesSchema,
  peerDependencies: namesSchema,
  overrides: z.unknown().optional(),
  workspaces: globsSchema
    .or(z.object({ packages: globsSchema }).transform(({ packages }) => packages))
    .catch([]),
});
export type Manifest = z.infer<typeof manifestSchema>;

export async function readManifest(files: Snapshot, folder = ''): Promise<Manifest | undefined> {
  return manifestSchema.safeParse(parseJson(await files.text(path.join(folder, 'package.json')))).data;
}

interface Manager {
  name: string;
  lockfiles: string[];
  /** For the version that the project pins, or else for one that reads its lockfile. */
  at(
    pinned: string | undefined,
    lockfile: string,
  ): {
    /** The npm package that holds it. */
    tool?: string;
    install: string;
    env?: Record<string, string>;
    leastNode?: string;
  };
}

const NPM_FLAGS = '--no-audit --no-fund --prefer-offline --ignore-scripts';
const majorOf = (version: string): number => Number.parseInt(version, 10);

const MANAGERS: Manager[] = [
  {
    name: 'pnpm',
    lockfiles: ['pnpm-lock.yaml'],
    at(pinned, lockfile) {
      const format = majorOf(/^lockfileVersion: '?(.*)/m.exec(lockfile)?.[1] ?? '9');
      const wanted = pinned ?? (format >= 9 ? '10' : format === 6 ? '8' : '7');
      // Before 8.3.1, pnpm can download nothing on Node 20. The last releases of 7 and 8 can.
      const isBroken = semver.lt(semver.coerce(wanted) ?? '0.0.0', '8.3.1');
      return {
        tool: `pnpm@${isBroken ? Math.max(7, majorOf(wanted)) : wanted}`,
        install: 'pnpm install --frozen-lockfile --ignore-scripts --store-dir "$XDG_CACHE_HOME/pnpm"',
        // Or pnpm would install again before each script, with no network.
        env: { pnpm_config_verify_deps_before_run: 'false' },
        leastNode: majorOf(wanted) >= 11 ? '22.13.0' : undefined,
      };
    },
  },
  {
    name: 'yarn',
    lockfiles: ['yarn.lock'],
    at(pinned, lockfile) {
      const [, format] = /^__metadata:\s+version: (\d+)/m.exec(lockfile) ?? [];
      const version = pinned ?? (format === undefined ? '1' : Number(format) >= 8 ? '4' : '3');
      if (majorOf(version) === 1)
        return {
          tool: `yarn@${version}`,
          // Two at once spoil each other's cache.
          install:
            'flock "$XDG_CACHE_HOME/yarn-cache.lock" yarn install --frozen-lockfile --ignore-scripts --ignore-engines',
        };
      const skip = majorOf(version) === 2 ? '--skip-builds' : '--mode=skip-build';
      return {
        tool: `@yarnpkg/cli-dist@${version}`,
        install: `YARN_ENABLE_GLOBAL_CACHE=1 YARN_GLOBAL_FOLDER="$XDG_CACHE_HOME/yarn-berry" yarn install ${skip}`,
        // With Plug'n'Play the packages would stay in a cache that trials don't see.
        env: { YARN_NODE_LINKER: 'node-modules', YARN_ENABLE_TELEMETRY: '0' },
      };
    },
  },
  {
    name: 'bun',
    lockfiles: ['bun.lock', 'bun.lockb'],
    at: (pinned) => ({
      tool: `bun@${pinned ?? '1'}`,
      install: 'BUN_INSTALL_CACHE_DIR="$XDG_CACHE_HOME/bun" bun install --no-save --ignore-scripts',
      env: { DO_NOT_TRACK: '1' },
    }),
  },
  {
    name: 'npm',
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    at: (pinned) => ({ tool: pinned && `npm@${pinned}`, install: `npm ci ${NPM_FLAGS}` }),
  },
];

export const LOCKFILES = MANAGERS.flatMap(({ lockfiles }) => lockfiles);
const SETTINGS =
  /^(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|pnpm-workspace\.yaml|bunfig\.toml|(patches|\.yarn\/(releases|plugins|patches))\/.+)$/;

/** Of the managers whose lockfile is there, the one that package.json or the CI names. */
export function managerOf(manifest: Manifest, { paths, pipeline }: Project): Manager | undefined {
  const locked = MANAGERS.filter(({ lockfiles }) => lockfiles.some((file) => paths.has(file)));
  const isInCi = ({ name }: Manager): boolean =>
    pipeline.commands.some((command) => new RegExp(`^${name}( (ci|i|install)\\b|$)`).test(command));
  return (
    locked.find(({ name }) => manifest.packageManager.startsWith(`${name}@`)) ??
    locked.find(isInCi) ??
    locked[0]
  );
}

/** The Node to bring, if the project asks for a newer one than this machine's. */
async function nodeFor(manifest: Manifest, project: Project, least = ''): Promise<string | undefined> {
  const files = await Promise.all(['.nvmrc', '.node-version'].map((file) => project.text(file)));
  const [needed] = [manifest.engines.node ?? '', least, ...files]
    .flatMap((range) => (semver.validRange(range.trim()) && semver.minVersion(range.trim())) || [])
    .toSorted(semver.rcompare);
  return needed && semver.gt(needed, process.version) ? `node@${needed.major}` : undefined;
}

/** Undefined where the install reads more than manifests. */
async function inputsOf(manifest: Manifest, project: Project): Promise<string[] | undefined> {
  const listed =
    /^packages:\s*((?:\s*(?:-|#).*)+)/m.exec(await project.text('pnpm-workspace.yaml'))?.[1] ?? '';
  const globs = [...manifest.workspaces, ...(listed.match(/(?<=- +['"]?)[^'"\s!]+/g) ?? [])];
  const isMember = picomatch(globs.map((glob) => path.join(glob, 'package.json')));
  const paths = [...project.paths];
  const manifests = paths.filter((file) => file === 'package.json' || isMember(file));
  const texts = await Promise.all(manifests.map((file) => project.text(file)));
  if (texts.some((text) => /": *"(file|link|portal):/.test(text))) return undefined;
  return [...manifests, ...paths.filter((file) => SETTINGS.test(file) || LOCKFILES.includes(file))];
}

/** With no lockfile: today's packages, and then those of the commit's time. */
function unlockedInstalls(manifest: Manifest, inputs: string[] | undefined, date: Date): Install[] {
  const { peerDependencies, optionalDependencies, dependencies, devDependencies } = manifest;
  const wanted = Object.entries({ ...peerDependencies, ...dependencies, ...devDependencies });
  const isPlainList =
    inputs &&
    !manifest.overrides &&
    manifest.workspaces.length + Object.keys(optionalDependencies).length === 0;
  if (isPlainList && wanted.length === 0) return [{}];
  const packages = quoted(wanted.map(([name, version]) => `${name}@${version || '*'}`).toSorted());
  return ['', ` --legacy-peer-deps --before ${periodEnd(date)}`].map((flags) => {
    const install = `npm install --no-package-lock ${NPM_FLAGS}${flags}`;
    // Named in the command, so that a new version number or script in package.json costs no new install.
    return isPlainList
      ? {
          setup: `${install} --no-save --prefix . -- ${packages}`,
          setupFiles: inputs.filter((file) => file === '.npmrc'),
        }
      : { setup: install, setupFiles: inputs };
  });
}

/** Each is unpacked once for the project, and each install gets a copy. */
function toolsInstall(tools: readonly string[]): string {
  return `mkdir -p ${DEPS}
for tool in ${quoted(tools)}; do
  kept=$XDG_CACHE_HOME/tool-\${tool//\\//-}
  flock "$kept.lock" npm install --prefix "$kept" --no-audit --no-fund --prefer-offline "$tool"
  cp -Rd "$kept/node_modules" ${DEPS}
done`;
}

/** The ways to install a project, the best first. */
export async function installsOf(manifest: Manifest, project: Project): Promise<Install[]> {
  const { pipeline, paths, date } = project;
  const manager = managerOf(manifest, project);
  const [, named, version] = /^(\w+)@(\d[\w.-]*)/.exec(manifest.packageManager) ?? [];
  const pinned = named === manager?.name ? version : pipeline.versions.get(manager?.name ?? '')?.[0];
  const locked = manager?.at(pinned, await project.text(manager.lockfiles[0] ?? ''));
  const inputs = await inputsOf(manifest, project);
  const flags =
    manager?.name === 'npm' ? optionsIn(pipeline, /^npm (ci|i|install)\b/, /(--legacy-peer-deps)/g) : [];
  const installs = locked
    ? [{ setup: [locked.install, ...flags].join(' '), setupFiles: inputs }]
    : unlockedInstalls(manifest, inputs, date);

  // Scripts may call a manager that left no lockfile.
  const scripts = Object.values(manifest.scripts).join('\n');
  const called = MANAGERS.filter(
    (other) => other !== manager && !locked && new RegExp(`\\b${other.name} `).test(scripts),
  );
  const tools = [
    await nodeFor(manifest, project, locked?.leastNode),
    locked?.tool,
    ...called.map((other) => other.at(other.name === named ? version : undefined, '').tool),
  ].filter((tool) => tool !== undefined);
  if (tools.length === 0) return installs;
  return installs.map(({ setup, setupFiles = setup ? undefined : [] }) => ({
    env: { PATH: `$PWD/${DEPS}/node_modules/.bin:$PATH`, ...locked?.env },
    setup: [toolsInstall(tools), setup].filter(Boolean).join('\n'),
    setupFiles: setupFiles?.filter((file) => paths.has(file)),
  }));
}
