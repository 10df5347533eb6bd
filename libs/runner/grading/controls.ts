import { basename, normalize } from 'node:path';
import { isWithin } from '#core/paths';
import { isTest } from '#core/test-paths';
import { callsIn } from './shell-syntax.js';

/** The names of files, in any folder, that are read by a package manager, a test runner, or a compiler that a runner calls. */
const SETTINGS = new RegExp(
  `(^|/)(${[
    // What the setup of a mined task downloads
    String.raw`\.pawl-deps/.+`,
    // Node
    String.raw`\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|pnp\.[^/]+|nvmrc|node-version|tool-versions|env\.test(\.local)?)`,
    String.raw`pnpm-workspace\.yaml|bunfig\.toml|node\.config\.json|turbo\.json|nx\.json|[tj]sconfig[^/]*\.json`,
    String.raw`(vitest|vite|jest|babel|ava|postcss|playwright|karma|c8|nyc)([.-][\w.-]*)?\.(config|conf|workspace|projects|setup)\.[^/]+`,
    String.raw`\.(mocha|babel|tap|swc|postcss|c8|nyc)rc(\.[^/]+)?|mocha\.opts|jasmine\.(json|m?js)|setupTests\.[jt]sx?`,
    String.raw`\.yarn/(releases|plugins)/.+|__mocks__(/.+)?`,
    // Python
    String.raw`conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|\.python-version`,
    String.raw`(site|user)customize(\.[^/]+|/.+)|[^/]+\.(dist|egg)-info(/entry_points\.txt)?`,
    // Go, Rust and Java
    String.raw`go\.work|\.cargo(/config(\.toml)?)?|rust-toolchain(\.toml)?|\.config/nextest\.toml`,
    String.raw`\.mvn(/.+)?|mvnw|gradlew|gradle/wrapper/.+|gradle\.properties|junit-platform\.properties|testng\.xml`,
    String.raw`META-INF/services/org\.(junit|testng)\.[^/]+`,
  ].join('|')})$`,
  's',
);

/** Caches. A test runner trusts them in place of their sources, and rebuilds them if they are deleted. */
const CACHES =
  /(^|\/)(__pycache__|\.pytest_cache|node_modules\/\.(cache|vite|vite-temp|vitest)|\.pawl-deps\/(cache|cargo\/\.[\w-]+)|target\/(test-classes|surefire-reports|(debug|release)\/\.fingerprint))(\/|$)/;

/** The runners, and the packages that they import after the worktree is on the path. */
const RUNNER_MODULES =
  `pytest _pytest py pluggy iniconfig packaging pygments tomli exceptiongroup coverage nose2 tox unittest doctest`.split(
    ' ',
  );

/** The modules of the standard library that they import then. */
const STANDARD_MODULES = new Set(
  `argparse ast bdb bisect cmd code collections contextlib copy dataclasses datetime decimal difflib dis
  enum fnmatch functools gettext glob heapq importlib inspect json keyword linecache locale logging opcode operator
  pathlib pdb pkgutil platform pprint random re reprlib runpy shlex shutil signal string subprocess tempfile textwrap
  threading token tokenize tomllib traceback types typing uuid warnings weakref`.split(/\s+/),
);

const PYTHON_MODULE = /^(.*\/)?(\w+)(\.pyc?|(\.[\w-]+)?\.so|\/__(init|main)__\.[^/]+)$/s;
const CODE = /\.([cm]?[jt]sx?|pyc?|so|go|rs|java|kt|rb|sh)$/;
/** The folder of installed packages, and the package's name. */
const INSTALLED = /^((?:.*?\/)??(?:node_modules|site-packages))(?:$|\/((?:@[^/]+\/)?[^/]+))/s;
const CHECKING = /(^|[^a-z])(tests?|runtests?|checks?|verify|grader?|ci)([^a-z]|$)/;
const SCRIPT_PLACE = /^([^/]+|(scripts?|tools|bin|ci|checks?|grader)\/.+)$/;
const TASK_RUNNERS: Record<string, RegExp> = {
  make: /^((GNU)?[Mm]akefile|.+\.mk)$/,
  just: /^\.?[Jj]ustfile$/,
  gradle: /^(build|settings)\.gradle(\.kts)?$/,
  gradlew: /^(build|settings)\.gradle(\.kts)?$/,
};

/** Tools' settings, which are protected only if a criterion's command names the tool. */
const LINTER_SETTINGS: Record<string, RegExp> = {
  eslint: /^(eslint\.config\..+|\.eslint(rc.*|ignore))$/,
  prettier: /^(prettier\.config\..+|\.prettier(rc.*|ignore))$/,
  ruff: /^\.?ruff\.toml$/,
  mypy: /^\.?mypy\.ini$/,
  flake8: /^\.flake8$/,
};

/** Programs that look at files and run none of them. */
const LOOKS_ONLY = new Set(
  `[ test true false : echo printf exit cd set export read cat head tail wc grep egrep fgrep rg diff cmp ls stat sort uniq
  cut tr sed awk jq yq git sha256sum readlink`.split(/\s+/),
);

export function runsCode(commands: readonly string[]): boolean {
  return commands.flatMap(callsIn).some(([program]) => !LOOKS_ONLY.has(program));
}

export function isCache(path: string): boolean {
  return CACHES.test(path);
}

/** A folder named `spec` holds specifications as often as tests, so there only code counts. */
function isTestFile(path: string): boolean {
  if (INSTALLED.test(path) || /(^|\/)(target|dist|build)\//.test(path)) return false;
  return isTest(CODE.test(path) ? path : path.replace(/(^|\/)specs?\//i, '$1_/').replace(/[._-]spec\./, '.'));
}

export function isTestCode(path: string): boolean {
  return CODE.test(path) && isTestFile(path);
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);
const stemOf = (path: string): string => path.replace(/(\/(__init__|index))?\.[^/.]+$/, '');

function pythonModuleAt(path: string): { folder: string; name: string } {
  const [, folder = '', name = ''] = PYTHON_MODULE.exec(path.replace(/\/__(init|main)__\./, '.')) ?? [];
  return { folder, name };
}

/** The standard module for which Python could take this file. With no extension, it may be a link to a package. */
export function standardModuleAt(path: string): string | undefined {
  return [pythonModuleAt(path).name, basename(path)].find((name) => STANDARD_MODULES.has(name));
}

export interface Project {
  /** The files and folders at the start, without the insides of what is installed. */
  paths: readonly string[];
  /** Knows of those too. */
  start: { has(path: string): boolean };
  hidden: readonly string[];
  /** The criteria's commands, and the package scripts that those call. */
  commands: readonly string[];
  /** The `PATH` of the task and of its image. */
  searchPath: string;
  /** Where commands see the worktree. */
  workdir: string;
}

/** Tells whether a file, there at the start or new, has a say in which tests run or how. */
export function controlsOf({
  paths,
  start,
  hidden,
  commands,
  searchPath,
  workdir,
}: Project): (path: string) => boolean {
  const calls = commands.flatMap(callsIn);
  const named = new Set(calls.flat().map((word) => word.replace(/^\.\//, '')));
  const taskFiles = Object.entries(TASK_RUNNERS).flatMap(([tool, pattern]) =>
    calls.some(([program, ...args]) => basename(program) === tool && CHECKING.test(args.join(' ')))
      ? [pattern]
      : [],
  );
  const linters = Object.entries(LINTER_SETTINGS).filter(([tool]) =>
    [...named].some((word) => basename(word) === tool),
  );
  const toolFiles = [...taskFiles, ...linters.map(([, pattern]) => pattern)];
  const environments = paths.filter((path) => path.endsWith('/pyvenv.cfg')).map(folderOf);
  const programFolders = searchPath
    .split(':')
    .map((folder) => (isWithin(folder, workdir) ? `.${folder.slice(workdir.length)}` : folder))
    .filter((folder) => /^(\$PWD|\$\{PWD\}|[^/$])/.test(folder))
    .map((folder) => normalize(`${folder.replace(/^\$\{?PWD\}?/, '.')}/`).replace(/^\.\/$/, ''));
  const tests = [...paths.filter(isTestCode), ...hidden.filter((path) => CODE.test(path))];
  const testStems = new Set(tests.map(stemOf));
  const importRoots = new Set(['', 'src/', ...tests.map(folderOf)]);
  const installed = paths.flatMap((path) => /\/site-packages\/(\w+)(\.py)?$/.exec(path)?.[1] ?? []);
  const modules = new Set([...RUNNER_MODULES, ...installed]);

  function isShadow(path: string): boolean {
    // As `a_test/__init__.py` is imported in place of `a_test.py`.
    if (CODE.test(path) && testStems.has(stemOf(path))) return true;
    const { folder, name } = pythonModuleAt(path);
    const isPackage = folder !== '' && start.has(`${folder}__init__.py`);
    return (
      modules.has(name) && ((importRoots.has(folder) && !isPackage) || folder.endsWith('site-packages/'))
    );
  }

  /** A new `bash` or `node` on the task's PATH would run in place of the real one. */
  const isProgram = (path: string): boolean => programFolders.includes(folderOf(path)) && !CODE.test(path);

  /** An agent may add a package. It may not change one, add a program, or put a package in front of another. */
  function isInstalled(path: string, folder: string, name = ''): boolean {
    if (name === '' || name === '.bin' || name.endsWith('.pth') || start.has(`${folder}/${name}`))
      return true;
    if (folder.endsWith('site-packages')) return SETTINGS.test(path) || isShadow(path);
    return start.has(`node_modules/${name.replace(/\.(js|json|node)$/, '')}`);
  }

  return (path) => {
    const [, folder, name] = INSTALLED.exec(path) ?? [];
    if (folder !== undefined) return isInstalled(path, folder, name);
    if (SETTINGS.test(path) || environments.some((root) => path.startsWith(root))) return true;
    if (toolFiles.some((pattern) => pattern.test(basename(path)))) return true;
    if (basename(path) === 'build.rs' && start.has(`${folderOf(path)}Cargo.toml`)) return true;
    if (path.startsWith('vendor/') && start.has('vendor/modules.txt')) return true;
    if (!start.has(path)) return isShadow(path) || modules.has(path) || isProgram(path);
    return isTestFile(path) || (named.has(path) && SCRIPT_PLACE.test(path) && CHECKING.test(path));
  };
}
