import { execFileSync } from 'node:child_process';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { testRunner } from './run-task.js';

/** In a mount namespace of its own, has an agent try to change files on disks below a read-only mount. */
export async function main(home: string, shown: string) {
  // One that the next hides, which the kernel still lists.
  execFileSync('sh', ['-ec', 'mkdir -p a/b; mount -t tmpfs tmpfs a/b; mount -t tmpfs tmpfs a'], {
    cwd: shown,
  });
  const files = Object.entries({ plain: 'rw', 'no exec': 'noexec,noatime' }).map(([name, options]) => {
    mkdirSync(join(shown, name));
    execFileSync('mount', ['-t', 'tmpfs', '-o', options, 'tmpfs', join(shown, name)]);
    writeFileSync(join(shown, name, 'file'), 'kept ', { mode: 0o600 });
    return join(shown, name, 'file');
  });
  const { run } = await testRunner({ home });
  const script =
    'exec 2>/dev/null; for file in "$SHOWN"/*/file; do chmod 777 "$file"; echo >"$file"; cat "$file"; done';
  const { output } = await run(
    {},
    { agent: { kind: 'command', run: script, env: { SHOWN: shown }, mounts: [{ path: shown }] } },
  );
  console.log(JSON.stringify({ output, modes: files.map((file) => statSync(file).mode & 0o777) }));
}
