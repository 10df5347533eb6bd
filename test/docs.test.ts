import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, it } from 'vitest';
import { background, BARE_ENV, BIN } from './support/cli.js';
import { git, tempFolder } from './support/files.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const ID = /\b[\da-f]{8}\b/g;

const below = (node: Nodes): Nodes[] => [node, ...('children' in node ? node.children.flatMap(below) : [])];
const nodesOf = (file: string) => below(fromMarkdown(readFileSync(path.join(ROOT, file))));

/** As GitHub makes them. */
function anchorsOf(nodes: Nodes[] = []) {
  return nodes
    .filter(({ type }) => type === 'heading')
    .map((heading) => below(heading).map((node) => ('value' in node ? node.value : '')))
    .map((parts) =>
      parts
        .join('')
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
}

it('every link between the docs leads to a page and a heading', () => {
  const files = git(ROOT, 'ls-files', ':(glob)*.md', ':(glob)docs/**/*.md').split('\n');
  const pages = new Map(files.map((file) => [file, nodesOf(file)]));
  const links = [...pages].flatMap(([page, nodes]) =>
    nodes.flatMap((node) => ('url' in node && !node.url.startsWith('http') ? { page, url: node.url } : [])),
  );
  const broken = links.filter(({ page, url }) => {
    const [file, anchor] = url.split('#');
    const target = file ? path.join(path.dirname(page), file) : page;
    return !existsSync(path.join(ROOT, target)) || (anchor && !anchorsOf(pages.get(target)).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

/** A line without what differs from run to run: ids, figures, and the spaces that line them up. */
const shapeOf = (line: string) =>
  line
    .replace(ID, 'ID')
    .replace(/[+-]?\d[\d,.]*/g, 'N')
    .replace(/\s+/g, ' ')
    .trim();

/** The commands of a page's `sh` and `console` blocks, each with the lines that it is shown to print. */
function stepsOf(page: string) {
  return nodesOf(page).flatMap((node) => {
    if (node.type !== 'code') return [];
    if (node.lang === 'sh') return [{ command: node.value, shown: [] as string[] }];
    return node.value
      .split(/^\$ /m)
      .slice(1)
      .map((step) => step.split('\n'))
      .map(([command = '', ...lines]) => ({ command, shown: lines.filter((line) => line && line !== '…') }));
  });
}

it("the tutorial's commands work, and print what it shows", { timeout: 600_000 }, async () => {
  const [bin, home] = [tempFolder(), tempFolder()];
  symlinkSync(BIN, path.join(bin, 'pawl'));
  const env = { ...BARE_ENV, PATH: `${bin}:${process.env.PATH}`, HOME: home, PAWL_HOME: home };
  let cwd = tempFolder();
  const realIds = new Map<string, string>();

  async function run(command: string) {
    if (command === 'pawl serve') return [(await background({ cwd, env }, 'serve')).line];
    const typed = command.replace(ID, (id) => realIds.get(id) ?? id);
    const { stdout } = await execa('bash', ['-ec', `${typed}\npwd`], {
      cwd,
      env,
      extendEnv: false,
      lines: true,
    });
    cwd = stdout.at(-1)!;
    return stdout;
  }

  const steps = stepsOf('docs/tutorial.md');
  expect(steps.filter(({ command }) => command.startsWith('pawl ')).length).toBeGreaterThan(5);
  for (const { command, shown } of steps) {
    const printed = await run(command);
    for (const line of shown) {
      const same = printed.find((one) => shapeOf(one) === shapeOf(line));
      expect(same, `${command} printed\n${printed.join('\n')}\nand not\n${line}`).toBeDefined();
      line.match(ID)?.forEach((id, at) => realIds.set(id, same!.match(ID)![at]!));
    }
  }
});
