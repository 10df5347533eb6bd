import path from 'node:path';
import { fileArguments, filesIn, quoted } from '../paths.js';
import { testModules } from './pytest-selection.js';
import { type ChangedFile, foldersWith } from './toolchain.js';

const OWN_RUNNERS = ['runtests.py', 'run_tests.py', 'tests/runtests.py'];
const TEST_SETTINGS = /(^|\/)settings[/_]test(s|ing)?\.py$/;

/** The dotted names of the files that are in the folder. */
function modulesIn(folder: string, files: readonly string[]): string[] {
  return filesIn(folder, files).map((file) => file.slice(0, -'.py'.length).replaceAll('/', '.'));
}

/** A command for tests that pytest can't load, since the project's own script sets Django up for them. */
export function ownRunner(
  python: string,
  paths: ReadonlySet<string>,
  tests: readonly ChangedFile[],
): string | undefined {
  const modules = testModules(tests.map((test) => test.path));
  const [folder] = foldersWith(['manage.py'], modules[0] ?? tests[0]?.path ?? '', paths);
  if (folder === undefined) {
    // Such scripts differ in how they take a test's name, so all tests are run.
    const script = OWN_RUNNERS.find((name) => paths.has(name));
    return script && `${python} ${script}`;
  }
  const settings = modulesIn(
    folder,
    [...paths].filter((file) => TEST_SETTINGS.test(file)),
  ).slice(0, 1);
  const options = ['--noinput', ...settings.map((name) => `--settings=${name}`)];
  const call = quoted([
    path.relative(folder, python),
    'manage.py',
    'test',
    ...options,
    '--',
    ...modulesIn(folder, modules),
  ]);
  return folder ? `cd ${fileArguments([folder])}\n${call}` : call;
}
