import type { Snapshot } from '../snapshot.js';
import type { ChangedFile } from './toolchain.js';

/** A module with more tests than this is run in part. */
const LARGE_MODULE = 100;
const MAX_SELECTED = 100;
const TEST_MODULE = /(^|\/)(test[^/]*|[^/]+_tests?)\.py$/;
/** pytest stops if it is given anything else, such as a mixin. */
const COLLECTED = /^((async )?def test|class (Test|\w+\([^)]*Test|\w+\([^]*\bdef test))/m;

export function testModules(files: readonly string[]): string[] {
  return files.filter((file) => TEST_MODULE.test(file));
}

/** The top-level classes and functions, each with its decorators. */
function blocksOf(module: string): { name: string; text: string }[] {
  return module.split(/\n\n+(?=@|class |(?:async )?def )/).flatMap((text) => {
    const [, name] = /^(?:class|(?:async )?def) (\w+)/m.exec(text) ?? [];
    return name ? [{ name, text: text.trim() }] : [];
  });
}

async function changedBlocks({ path, text }: ChangedFile, start: Snapshot): Promise<string[]> {
  const old = new Set(blocksOf(await start.text(path)).map((block) => block.text));
  return blocksOf(text).flatMap((block) => (old.has(block.text) ? [] : block.name));
}

/** Arguments for pytest: the changed modules or, of a large one, the tests that changed or that name changed code. */
export async function selectTests(
  start: Snapshot,
  tests: readonly ChangedFile[],
  sources: readonly ChangedFile[],
): Promise<string[]> {
  const selected = [];
  for (const test of tests.filter(({ path }) => TEST_MODULE.test(path))) {
    let names: string[] = [];
    if ((test.text.match(/\bdef test/g)?.length ?? 0) > LARGE_MODULE) {
      const subjects = new Set(
        (await Promise.all([test, ...sources].map((file) => changedBlocks(file, start)))).flat(),
      );
      names = blocksOf(test.text)
        .filter(({ text }) => COLLECTED.test(text) && text.match(/\w+/g)?.some((word) => subjects.has(word)))
        .map(({ name }) => `${test.path}::${name}`);
    }
    selected.push(...(names.length > 0 && names.length <= MAX_SELECTED ? new Set(names) : [test.path]));
  }
  return selected;
}
