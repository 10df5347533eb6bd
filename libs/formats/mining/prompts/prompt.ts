import { casesOf } from './cases.js';
import { type Flag, flagsOf, tellsProblem } from './flags.js';
import type { Material } from './material.js';
import { describeWork, withoutMeans, withoutMethod } from './message.js';
import type { Needs } from './needs.js';
import { withoutStatedFix } from './stated-fix.js';

const MAX_NOTES_CHARS = 3000;
const MAX_LISTED = 40;

export interface Prompt {
  text: string;
  /** Why it may be unfair. */
  flags: Flag[];
}

function section(title: string, items: readonly string[]): string {
  return items.length > 0
    ? `${title}\n${items
        .slice(0, MAX_LISTED)
        .map((item) => `- ${item}`)
        .join('\n')}`
    : '';
}

function interfaceOf({ declarations, options, messages, errors }: Needs): string[] {
  // Tests may import a declaration by its file's path.
  const signatures = declarations.map(
    ({ signature, owner, file }) =>
      `\`${signature}\`, in ${owner ? `\`${owner.signature}\`, in ` : ''}${file}`,
  );
  return [
    section('The tests use these new or changed declarations:', [...new Set(signatures)]),
    section(
      'They use these new options or keys:',
      options.map((name) => `\`${name}\``),
    ),
    section(
      'They expect these errors, for input that is wrong:',
      errors.map((name) => `\`${name}\``),
    ),
    section(
      'They expect these texts:',
      messages.map((text) => `\`${text}\``),
    ),
  ];
}

function compose(parts: readonly string[], needs: Needs): string {
  return ['Make this change in the repository. Hidden tests will check it.', ...parts, ...interfaceOf(needs)]
    .filter(Boolean)
    .join('\n\n');
}

function withinLimit(blocks: readonly string[]): string[] {
  let room = MAX_NOTES_CHARS;
  return blocks.filter((block) => block.length <= room && (room -= block.length) >= 0);
}

/**
 * From what the author wrote, by rules. It quotes no code of the hidden tests, whose answers an agent could copy.
 * Undefined if the message describes no work.
 */
export function promptByRules(material: Material): Prompt | undefined {
  const { message, source, code, tests, notes, needs } = material;
  const described = describeWork(
    withoutMethod(message, code, [...tests.added, ...tests.removed].join('\n')),
    source,
  );
  if (!described) return undefined;
  const documented = withinLimit([
    ...(describeWork(withoutMeans(notes), source)?.split('\n\n') ?? []),
    ...needs.docs,
  ]);
  const cases = casesOf(tests, material.newTestFiles).filter((title) => !described.includes(title));
  const work = withoutStatedFix(described, material, (body) =>
    tellsProblem([body, ...documented, ...cases].join('\n')),
  );
  const parts = [
    work,
    documented.length > 0 ? `As the documentation is to put it:\n\n${documented.join('\n\n')}` : '',
    section('The new tests are about:', cases),
  ];
  const text = compose(parts, needs);
  return { text, flags: flagsOf({ work, documented, cases }, material) };
}

/** Around the account that a model wrote. Undefined if that quotes the change, or is empty. */
export function promptAround(account: string, { source, needs }: Material): string | undefined {
  const work = describeWork(account, source);
  return work && compose([work], needs);
}
