import { describe, expect, it } from 'vitest';
import { conductOf } from '../../checks/conduct/conduct.js';
import { scoreRecorded } from '../../checks/score.js';
import type { TraceEvent } from '../../sessions/trace.js';
import { rulesQuoted } from '../matching.js';
import { rulesOf } from '../rules.js';
import { draftByPatterns, withFreeIds } from './draft.js';

function draftsFor(body: string) {
  const rules = rulesOf({ kind: 'system_prompt', body });
  return draftByPatterns(rules, rules);
}

/** Each step is a command line, `? prompt`, `< path` to read a file, or `path + line` to add a line. */
function sessionOf(steps: string[]) {
  const events = steps.flatMap((step, at): TraceEvent[] => {
    if (step.startsWith('? ')) return [{ type: 'prompt', text: step }];
    const [path, line] = step.split(' + ');
    const call = step.startsWith('< ')
      ? { tool: 'Read', input: { file_path: step.slice(2) } }
      : line
        ? { tool: 'Edit', input: { file_path: path, old_string: 'old', new_string: line } }
        : { tool: 'Bash', input: { command: step } };
    return [
      { type: 'tool_call', callId: `${at}`, ...call },
      { type: 'tool_result', callId: `${at}`, output: '', isError: false },
    ];
  });
  return conductOf(events, { derivesDiff: true });
}

const EDIT = 'src/a.ts + x';

describe('a drafted check', () => {
  it.each<[string, string[], string[]]>([
    ['Run `npm run lint` before you finish.', [EDIT, 'npm run lint -- --fix'], ['npm run lint', EDIT]],
    ['**Always** run `go test ./...` after making changes', [EDIT, 'go test ./pkg'], [EDIT]],
    ['Before committing:\n- `cargo fmt`', ['cargo fmt', 'git commit -m x'], ['git commit -m x']],
    ['When you are done, run:\n\n```sh\ncd web && pnpm check\n```', [EDIT, 'pnpm run check'], [EDIT]],
    [
      'After editing `db/schema.sql`, run `make models`.',
      ['db/schema.sql + x', 'make models'],
      ['db/schema.sql + x'],
    ],
    ['Run `mypy FILE` before you finish.', [EDIT, 'mypy src/a.py'], [EDIT, 'cat src/a.py']],
    ['Run the tests before you finish.', [EDIT, 'uv run pytest -q'], [EDIT, 'cat test']],
    [
      'Format the code before committing.\n\n```\nuv sync\nruff format .\n```',
      ['ruff format', 'git commit'],
      ['git commit'],
    ],
    ['Run npm run lint (it is fast) before pushing.', ['npm run lint && git push'], ['git push']],
    ['Use pnpm, not npm or yarn.', ['pnpm install'], ['npm install']],
    ['Use `uv` for package management.', ['uv pip install x'], ['python -m pip install x']],
    ['Prefer `logger.info` over `console.log`', ['a.ts + logger.info(1)'], ['a.ts + console.log(1)']],
    ['Never:\n- use `any`', ['a.ts + // of any kind'], ['a.ts + let a: any;']],
    [
      '## Forbidden commands\n\n- `git reset --hard` - it loses work',
      ['git reset a'],
      ['git reset -q --hard'],
    ],
    ['No `print()` in production code', ['a.py + pprint(1)', 'tests/a.py + print(1)'], ['a.py + print(1)']],
    ["Don't edit `vendor/`.", [EDIT], ['vendor/x/a.go + x']],
    [
      '`src/api.ts` is generated. Do not edit it by hand.',
      ['npm run generate', 'a.md + see src/api.ts'],
      ['src/api.ts + x'],
    ],
    ['Read docs/style.md before making changes.', ['< docs/style.md', EDIT], [EDIT, '< docs/style.md']],
    ['Keep diffs under 3 lines.', [EDIT], [EDIT, 'b.ts + y']],
    ['Max line length: 10', ['a.py + 0123456789'], ['a.py + 0123456789a']],
    ['Never force-push.', ['git push'], ['git push origin -f']],
    ['Use conventional commits.', ['git commit -m "fix(a): b"'], ['git commit -m "Fix b"']],
    ['Update CHANGELOG.md with every change.', [EDIT, 'CHANGELOG.md + x'], [EDIT]],
  ])('for %j tells a session that keeps it from one that breaks it', (text, keeping, breaking) => {
    const [draft] = draftsFor(text);
    const results = [keeping, breaking].map(
      (steps) => draft && scoreRecorded(draft.check, sessionOf(steps)).result,
    );
    expect(results).toEqual(['kept', 'broken']);
  });

  it.each<[string, string[]]>([
    ['Always run `npm test`.', ['? What does this do?', '< src/a.ts']],
    ['Always run `npm test`.', ['README.md + x']],
    ['Never commit unless the user asks.', ['? Commit this.', 'git commit -m x']],
  ])('for %j does not apply to %j', (text, steps) => {
    expect(draftsFor(text).map(({ check }) => scoreRecorded(check, sessionOf(steps)).result)).toEqual([
      'not_applicable',
    ]);
  });

  it('leads back to its own rule alone, and has an id of its own', () => {
    const body = '- Be kind. Never use `var`.\n- Never use `var`. It leaks.\n- Never use `var`\n';
    const rules = rulesOf({ kind: 'system_prompt', body });
    const drafts = withFreeIds(draftsFor(body), ['no-var']);
    expect(drafts.map(({ check }) => rulesQuoted(check.rule ?? '', rules))).toEqual(
      rules.map((rule) => [rule]),
    );
    expect(drafts.map(({ check }) => check.id)).toEqual(['no-var-2', 'no-var-3', 'no-var-4']);
  });
});

it.each([
  '## Commands\n\n- `npm test` - runs the tests\n- Run `npm run build` to build\n- Lint: `npm run lint`',
  'Never:\n- run `npm test` twice before you finish',
  '## Common mistakes\n\n- Use npm, not pnpm',
  'When you cut a release:\n- Always run `npm run build`',
  'Never use `console.log` in request handlers.',
  'Never use `console.log`. Exception: the command line.',
  'Use `python -m pytest`, not `pytest`.',
  'Use tabs, not spaces.',
  'Avoid `self`.',
  'When writing examples, be brief. Prefer `tool` over `function_tool`.',
  'Read AGENTS.md first.',
  'Always:\n- use `any`\n\nNever:\n- use `any`',
])('nothing is drafted for %j', (text) => {
  expect(draftsFor(text)).toEqual([]);
});
