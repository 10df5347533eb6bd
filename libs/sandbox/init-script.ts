import { quote } from './host.js';
import { WORKTREE } from './layout.js';

// The first process of every command. Descriptor 2 is its own and its launcher's; the command's
// standard error is descriptor 3. It writes READY before any of the command's code has run, so
// nothing that a command prints or returns can pass for a failure of the sandbox.

export const READY = 'pawl-sandbox-ready';

/** The init and its relays, which don't count against a command's limit. */
export const HELPER_PROCESSES = 4;

/**
 * The command's variables travel in one of the launcher's. As they are, one such as LD_PRELOAD
 * would act on the launcher, which is not confined; in its arguments, `ps` would show them.
 */
export function launcherEnv(env: Readonly<Record<string, string>>): { PAWL_ENV: string } {
  return { PAWL_ENV: ['export', ...Object.entries(env).map((pair) => quote(pair.join('=')))].join(' ') };
}

const START_COMMAND = 'eval "unset PAWL_ENV OLDPWD SHLVL; $PAWL_ENV"';

/**
 * Descriptors that the worker itself inherited are closed. Node's pipes are sockets, on which `> /dev/stderr` and `cat /dev/stdin` fail, so `cat` relays
 * each stream through a real pipe. Whatever the command leaves running is stopped, then killed,
 * so that the relays can drain.
 */
export function confinedInit(hasInput: boolean, daemon?: readonly string[]): string[] {
  const script = `
    for path in /proc/self/fd/*; do
      fd=\${path##*/}
      if ((fd > 3)); then exec {fd}>&-; fi
    done
    ${daemon ? `read -r _ < <(exec ${daemon.map(quote).join(' ')} </dev/null 3>&-) || exit` : ''}
    exec 5> >(exec cat); out=$!
    exec 6> >(exec cat >&3 5>&-); err=$!
    ${hasInput ? 'exec 7<&0; exec < <(exec cat <&7 5>&- 6>&-) 7<&-' : ''}
    echo ${READY} >&2 || exit
    set -m
    (cd ${WORKTREE} && ${START_COMMAND} && exec -- "$@") >&5 2>&6 3>&- 5>&- 6>&-
    code=$?
    set +m
    exec 5>&- 6>&- 2>/dev/null
    kill -STOP -1
    for path in /proc/[0-9]*; do
      case \${path#/proc/} in 1 | "$out" | "$err") ;; *) kill -KILL "\${path#/proc/}" ;; esac
    done
    kill -CONT "$out" "$err"
    wait "$out" "$err"
    exit "$code"`;
  return ['bash', '--norc', '-c', script, 'sandbox'];
}

/** With no namespace to die with, the process group is killed once the worker's end of descriptor 4 closes. */
export function unconfinedInit(worktree: string): [string, ...string[]] {
  const script = `
    echo $$ >&4
    (read -r _ <&4; kill -KILL 0) >/dev/null 2>&1 3>&- &
    echo ${READY} >&2
    exec 2>&3 3>&- 4>&-
    cd ${quote(worktree)} && ${START_COMMAND} && exec "$@"`;
  return ['/bin/sh', '-c', script, 'sandbox'];
}
