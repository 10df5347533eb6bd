import { z } from 'zod';
import { REQUIRE_FILE, runScript, scriptFailure, writeFile } from '../commands.js';
import { defineTool, failed, pathSchema, succeeded } from './tool.js';

const MAX_BYTES = 8 * 2 ** 20;

/** One character for each byte, so that whatever the edit does not touch is kept exactly, UTF-8 or not. */
function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** Where an index into `withLf(content)` lies in `content`. */
function indexIn(content: string, index: number): number {
  let shift = 0;
  for (let at = content.indexOf('\r\n'); at >= 0 && at - shift < index; at = content.indexOf('\r\n', at + 2))
    shift++;
  return index + shift;
}

/** The ending of the line at `index`, or of the line before where the last has none. */
function lineEndingAt(content: string, index: number): string {
  const next = content.indexOf('\n', index);
  return content[(next < 0 ? content.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

export function replaceOnce(file: Buffer, oldText: string, newText: string): Buffer | 'absent' | 'ambiguous' {
  const content = file.toString('latin1');
  const [haystack, needle] = [withLf(content), withLf(asBytes(oldText))];
  const found = haystack.indexOf(needle);
  if (found < 0) return 'absent';
  if (haystack.includes(needle, found + 1)) return 'ambiguous';
  const [start, end] = [indexIn(content, found), indexIn(content, found + needle.length)];
  const replacement = withLf(asBytes(newText)).replaceAll('\n', lineEndingAt(content, start));
  return Buffer.from(content.slice(0, start) + replacement + content.slice(end), 'latin1');
}

export const edit = defineTool({
  name: 'edit',
  description: "Replace one passage of a file. The file's line endings are kept.",
  input: z.strictObject({
    path: pathSchema,
    oldText: z.string().min(1).describe('The passage, exactly as it stands. It must occur only once.'),
    newText: z.string(),
  }),
  writes: true,
  async run({ path, oldText, newText }, { run }) {
    const script = `${REQUIRE_FILE}\nexec head -c ${MAX_BYTES + 1} < "$1"`;
    const file = await runScript(run, script, [path], { keepBytes: 2 * MAX_BYTES });
    if (file.exitCode !== 0) return scriptFailure(file);
    if (file.stdout.length > MAX_BYTES)
      return failed(`${path} is larger than 8 MiB. Change it with a command.`);
    const edited = replaceOnce(file.stdout, oldText, newText);
    if (edited === 'absent')
      return failed(`oldText is not in ${path}. Read the file, and copy the passage exactly.`);
    if (edited === 'ambiguous')
      return failed(`oldText occurs more than once in ${path}. Include more of what surrounds it.`);
    const written = await writeFile(run, path, edited);
    return written.isError ? written : succeeded(`Edited ${path}.`);
  },
});
