import path from 'node:path';
import { isTest } from '#core/test-paths';
import { fileArguments, filesIn, quoted } from '../paths.js';
import { installsOf, LOCKFILES, managerOf, type Manifest, readManifest } from './node-install.js';
import { type Ecosystem, foldersWith, type Project, type Recipe, type ChangedFile } from './toolchain.js';

const RUNNERS = ['vitest', 'jest', 'mocha', 'ava', 'tap', 'tape', 'jasmine'];
const RUNNER_CALL = new RegExp(
  String.raw`^((?:\w+=(?:'[^']*'|"[^"]*"|\S*) )*)(?:(?:npx|c8|nyc)(?: -\S+)* )?((?:${RUNNERS.join('|')}|bun test)(?= |$)|(?:node|tsx)(?=.* --test(?: |$)))(.*)`,
);
/** As in `dotenv -e .env.test -- jest`. The wrapper is kept, since the tests may need what it sets. */
const WRAPPED_CALL = new RegExp(String.raw`^(.*? )(?<! --?\w[\w-]* )(${RUNNERS.join('|')})(?= |$)(.*)`);
const SCRIPT_CALL = /^(?:(?:npm|pnpm|yarn)(?: run(?:-script)?| exec)?|bun run)(?: -\S+)* (\S+)(.*)/;
const TAKES_A_FILE =
  /^(-r|-c|--(require|import|loader|config|file|opts|exclude|ignore|reporter|dir|preload))$/;
const UNWANTED =
  /^(run|watch|--run|--watch(All)?|--coverage\S*|--experimental-test-coverage|--typecheck\S*|--bail)$/;
const OWN_FLAGS: Record<string, string> = { vitest: ' run', jest: ' --coverage=false' };
const SCRIPT = /\.[cm]?[jt]sx?$/;
const SUPPORT = /(^|\/)(_[^_/][^/]*|support|helpers?|fixtures?|utils?|setup|__mocks__)(\/|\.\w+$)/;
const NAMED_AS_TEST = /[._-](test|spec)\.\w+$/;
/** Else it is a case that some other test loads. */
const MAKES_CLAIMS =
  /^\s*(await )?(test|it|describe|suite|tape?|assert|expect)\b[.(]|\brequire\(['"](node:)?assert/m;
const BUILD_SCRIPT = /^(build|compile|bundle)\b/;
/** Such a build is slow, and few tests read what it writes. */
const WRITES_ONLY_TYPES = /^tsc [^&;]*--emitDeclarationOnly[^&;]*$/;

/** The steps of a command, with each call of a script followed by that script's steps. */
function stepsOf(command: string, scripts: Manifest['scripts'], callers: string[] = []): string[] {
  return command.split(/&&|\|\|?|;/).flatMap((part) => {
    const step = part.trim().replace(/^cross-env /, '');
    const [, name, rest] = SCRIPT_CALL.exec(step) ?? [];
    if (name === undefined) return [step];
    if (!Object.hasOwn(scripts, name)) return [`${name}${rest}`];
    if (callers.includes(name)) return [];
    const own = [scripts[`pre${name}`], scripts[name]].filter(Boolean).join(' && ');
    return [step, ...(BUILD_SCRIPT.test(name) ? [] : stepsOf(own, scripts, [...callers, name]))];
  });
}

/** `npm test` often lints and measures coverage too, so only its call of the runner is taken. */
function runnerCall(steps: readonly string[], files: readonly string[]): string | undefined {
  const call = [RUNNER_CALL, WRAPPED_CALL]
    .flatMap((form) => steps.map((step) => form.exec(step)))
    .find((found) => found !== null);
  if (!call) return undefined;
  const [, prefix, program = '', rest = ''] = call;
  const words = (rest.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? []).filter((word) => !UNWANTED.test(word));
  const namesTests = (word: string, at: number): boolean =>
    !word.startsWith('-') &&
    !TAKES_A_FILE.test(words[at - 1] ?? '') &&
    (word.includes('*') || isTest(word.replace(/^\.\//, '')) || isTest(`${word}/`));
  // To Bun, a path with no ./ is a filter.
  const named = files.map((file) => (program === 'bun test' ? `./${file}` : file));
  const given =
    files.length > 0 ? [...words.filter((word, at) => !namesTests(word, at)), fileArguments(named)] : words;
  return [`${prefix}${program}${OWN_FLAGS[program] ?? ''}`, ...given].join(' ');
}

function isRunnable({ path: file, text }: ChangedFile): boolean {
  return SCRIPT.test(file) && (NAMED_AS_TEST.test(file) || (!SUPPORT.test(file) && MAKES_CLAIMS.test(text)));
}

/** The build scripts that the project runs before its tests, or else its `build`. */
function buildsOf({ scripts }: Manifest, ownSteps: readonly string[], ciSteps: readonly string[]): string[] {
  const before = (steps: readonly string[]): string[] => {
    const end = steps.findIndex((step) => RUNNER_CALL.test(step));
    const names = steps.slice(0, end < 0 ? 0 : end).flatMap((step) => SCRIPT_CALL.exec(step)?.[1] ?? []);
    return [...new Set(names.filter((name) => BUILD_SCRIPT.test(name)))];
  };
  return (
    [before(ownSteps), before(ciSteps), scripts.build ? ['build'] : []].find((names) => names.length > 0) ??
    []
  );
}

/** Runs these tests with the runner that the steps call, in a package's folder. */
function runIn(folder: string, steps: readonly string[], tests: readonly string[]): string | undefined {
  const call = runnerCall(steps, filesIn(folder, tests));
  if (!call) return undefined;
  const programs = [...new Set([folder, ''])]
    .map((at) => path.join('$PWD', at, 'node_modules/.bin'))
    .join(':');
  return folder
    ? `export PATH="${programs}:$PATH"; cd ${fileArguments([folder])}; CI=true ${call}`
    : `PATH="${programs}:$PATH" CI=true ${call}`;
}

/** The workspace's runner, the root's, the first of them after a build, and last a test script that hides its runner. */
async function commandsOf(
  root: Manifest,
  project: Project,
  tests: readonly ChangedFile[],
): Promise<string[]> {
  // Nothing tells which test loads a case, so then all are run.
  const hasCase = tests.some(
    (test) => SCRIPT.test(test.path) && !SUPPORT.test(test.path) && !isRunnable(test),
  );
  const runnable = hasCase ? [] : tests.filter(isRunnable).map((test) => test.path);
  const [nearest = ''] = foldersWith(['package.json'], runnable[0] ?? tests[0]?.path ?? '', project.paths);
  const member = nearest && (await readManifest(project, nearest));
  const rootSteps = stepsOf('npm test', root.scripts);
  const ciSteps = stepsOf(
    project.pipeline.commands.filter((line) => !line.includes('$')).join(';'),
    root.scripts,
  );
  const installed = RUNNERS.filter((name) => name in root.devDependencies);
  const inMember = member && runIn(nearest, stepsOf('npm test', member.scripts), runnable);
  const inRoot = runIn('', rootSteps, runnable);
  const run = inMember || (inRoot ?? runIn('', [...ciSteps, ...installed], runnable));
  const manager = managerOf(root, project)?.name ?? 'npm';
  // Without CI, some scripts watch for changes and never end.
  const script = root.scripts.test && !inMember && !inRoot ? [`CI=true ${manager} run test`] : [];
  if (!run) return script;

  const builds = buildsOf(root, rootSteps, ciSteps);
  const ofCode = builds.filter((name) => !WRITES_ONLY_TYPES.test(root.scripts[name] ?? ''));
  // A build may fail at its types or its documents and still write what the tests need.
  const after = (names: string[]): string =>
    names.map((name) => `${manager} run ${quoted([name])} || true\n`).join('') + run;
  return [...new Set([run, inRoot ?? run, after(ofCode), after(builds), ...script])];
}

async function recipes(project: Project, tests: readonly ChangedFile[]): Promise<Recipe[]> {
  const manifest = await readManifest(project);
  if (!manifest) return [];
  const [installs, commands] = [
    await installsOf(manifest, project),
    await commandsOf(manifest, project, tests),
  ];
  return installs.flatMap((install) => commands.map((command) => ({ ...install, command })));
}

export const node: Ecosystem = {
  sourceFiles: /\.([cm]?[jt]sx?|vue|svelte)$/,
  rootOf: (file, paths) =>
    foldersWith(LOCKFILES, file, paths).find((folder) => !isTest(`${folder}/`)) ??
    foldersWith(['package.json'], file, paths).at(-1),
  recipes,
};
