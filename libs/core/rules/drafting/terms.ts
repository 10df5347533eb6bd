// What a piece of code in a rule is: a command, a path, or a token of source code.

import { RE2JS } from 're2js';
import type { Pattern } from '../../checks/pattern.js';

/** Programs whose name alone says too little: what follows picks the job. */
const RUNNERS =
  'npm pnpm yarn bun npx bunx deno node uv uvx poetry pipenv pdm hatch conda pip pip3 python python3 cargo go make just task mise nix git gh jj docker docker-compose kubectl terraform dotnet mvn ./mvnw gradle ./gradlew zig pixi bundle rake rails composer php mix swift flutter dart cmake bazel turbo nx bash sh ruff biome prisma pre-commit';
const TOOLS =
  'pytest tox nox mypy pyright black isort flake8 pylint eslint oxlint prettier tsc jest vitest playwright gofmt gofumpt goimports golangci-lint rustfmt clang-format ctest rubocop rspec phpunit shellcheck swiftlint xcodebuild prek rm sudo curl wget sed awk cat grep rg';
const PROGRAMS = new Set(`${RUNNERS} ${TOOLS}`.split(' '));
const NEEDS_MORE = new Set(`${RUNNERS} run exec x tool compose`.split(' '));
const PLACEHOLDER = /[<[{$…]|^\.\.\.$|path\/to|^(?!HEAD$)[A-Z][A-Z_]+$/;
const EXTENSION =
  /\.(?:mdx?|json|ya?ml|toml|lock|txt|sum|mod|xml|sql|s?css|html|[cm]?[jt]sx?|py|rs|go|rb|java|kt|swift|[ch](?:pp)?|sh|snap)$/;

export const PROSE_FILES = ['*.md', '*.mdx', '*.rst', '*.txt'];
export const TEST_FILES = [
  '**/test/**',
  '**/tests/**',
  '**/__tests__/**',
  '*.test.*',
  '*.spec.*',
  '*_test.*',
  'test_*',
];
const TYPESCRIPT = ['*.ts', '*.tsx', '*.mts', '*.vue', '*.svelte'];
export const LANGUAGES: Record<string, string[]> = {
  typescript: TYPESCRIPT,
  javascript: ['*.js', '*.jsx', '*.mjs'],
  python: ['*.py'],
  rust: ['*.rs'],
  go: ['*.go'],
  java: ['*.java'],
  ruby: ['*.rb'],
  swift: ['*.swift'],
};

/** Words that are common in comments too, so that only their place in the code gives them away. */
const KEYWORDS: Record<string, { regex: string; in?: string[] }> = {
  any: { regex: String.raw`(:|\bas|[<,|=])\s*any\s*([,;)>=|{\[]|$)`, in: TYPESCRIPT },
  var: { regex: String.raw`^\s*(export |for \()?var\s`, in: [...TYPESCRIPT, '*.js', '*.jsx', '*.mjs'] },
  enum: { regex: String.raw`^\s*(export )?(const )?enum\s`, in: TYPESCRIPT },
  unsafe: { regex: String.raw`\bunsafe\s+(\{|fn|impl)`, in: ['*.rs'] },
  print: { regex: String.raw`(^|[^\w.])print\(` },
  eval: { regex: String.raw`(^|[^\w.])eval\(` },
  require: { regex: String.raw`(^|[^\w.])require\(` },
  unwrap: { regex: String.raw`\.unwrap\(` },
  except: { regex: String.raw`^\s*except:`, in: ['*.py'] },
  debugger: { regex: String.raw`^\s*debugger\b` },
};

export function isProgram(word: string): boolean {
  return PROGRAMS.has(word);
}

/** The words of one command, up to its first placeholder. Undefined for anything else. */
export function commandWords(term: string): string[] | undefined {
  const words = term.replace(/^(?:\w+=\S+ +)+/, '').split(/ +/);
  const [program = ''] = words;
  const isScript =
    /^(?:\.\/|scripts?\/|bin\/)[\w./-]*\w$/.test(program) &&
    (!EXTENSION.test(program) || program.endsWith('.sh'));
  if (!(isProgram(program) || isScript) || /[\n|;&"'(]| >/.test(term)) return undefined;
  const end = words.findIndex((word) => PLACEHOLDER.test(word));
  return end < 0 ? words : words.slice(0, end);
}

/** The words that name a command's job, without the options and paths that an agent may fairly vary. */
export function jobOf(term: string): string | undefined {
  const words = commandWords(term) ?? [];
  const end = words.findIndex((word, at) => at > 0 && /^[-.]|\//.test(word));
  // In `uv run --frozen pytest`, the job comes after the options.
  const job = end < 0 || NEEDS_MORE.has(words[end - 1] ?? '') ? words : words.slice(0, end);
  const last = job.at(-1);
  return last === undefined || (NEEDS_MORE.has(last) && term !== 'make') || last.startsWith('-')
    ? undefined
    : job.join(' ');
}

/** A glob for a path in the repository. A bare file name stands for that file in any folder. */
export function globOf(term: string): string | undefined {
  const path = term.replace(/^\.?\//, '');
  const isPath = /\/|^\.[a-z]/.test(path) || EXTENSION.test(path);
  if (!isPath || !/^[\w.*][\w.*/@+-]*$/.test(path) || path.includes('..')) return undefined;
  if (path.endsWith('/')) return `${path}**`;
  return /[/*]/.test(path) ? path : `**/${path}`;
}

/** How to find a token in added lines, if it is distinct enough that comments and other names won't match. */
export function tokenOf(term: string): { adds: Pattern; in?: string[] } | undefined {
  const keyword = Object.entries(KEYWORDS).find(([word]) => word === term.replace(/^: |\(\)$|:$/g, ''))?.[1];
  if (keyword) return { adds: { regex: keyword.regex }, ...(keyword.in && { in: keyword.in }) };
  const text = term.replace(/\((?:\.\.\.|…)?\)$/, '(').replace(/^\{(@\w+)\}$/, '{$1');
  const isDistinct =
    /[a-z][A-Z]|\w[._(!:]|^[@#.!{]\S|^(?:#|\/\/) ?\w|^(?:as|export|import|from) |^(?:TODO|FIXME)$/.test(text);
  const isFile = EXTENSION.test(text) || /^[\w.@*-]+\/|^\.\w+$|_$|^@latest$/.test(text);
  if (
    !isDistinct ||
    isFile ||
    text.length < 4 ||
    text.length > 40 ||
    /\.\.\.|[…\n]|<\w+>|^\w+: |\(.+\)/.test(text)
  )
    return undefined;
  const [start, end] = [/^\w/, /\w$/].map((edge) => (edge.test(text) ? String.raw`\b` : ''));
  return { adds: { regex: `${start}${RE2JS.quote(text).replaceAll(String.raw`\ `, ' ')}${end}` } };
}
