import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { compareText } from '#core/digest';
import { fileError } from '../text-file.js';
import { type Candidate, type Overrides, taskId } from './draft.js';
import { exercise, exerciseId } from './exercism.js';
import { harborTask } from './harbor.js';
import { type SweBenchOptions, sweBenchRows } from './swe-bench.js';

/** A file holds SWE-bench rows. A folder is searched for Harbor tasks and exercises. */
export async function* findCandidates(source: string, options: SweBenchOptions): AsyncGenerator<Candidate> {
  const info = await stat(source).catch((error: unknown) => {
    throw fileError(source, error);
  });
  yield* info.isDirectory() ? inFolder(path.resolve(source), options) : sweBenchRows(source, options);
}

async function* inFolder(folder: string, overrides: Overrides): AsyncGenerator<Candidate> {
  if (existsSync(path.join(folder, 'task.toml'))) {
    yield { id: taskId(path.basename(folder)) || 'task', draft: () => harborTask(folder, overrides) };
  } else if (existsSync(path.join(folder, '.meta/config.json'))) {
    yield { id: exerciseId(folder) || 'exercise', draft: () => exercise(folder, overrides) };
  } else {
    const names = (await readdir(folder, { withFileTypes: true }))
      .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name))
      .map(({ name }) => name);
    for (const name of names.toSorted(compareText)) yield* inFolder(path.join(folder, name), overrides);
  }
}
