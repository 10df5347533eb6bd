import { EXIT_INTERRUPTED } from '../command.js';

const first = new AbortController();
const second = new AbortController();

/** The first Ctrl-C or SIGTERM asks to wind down, and the second to do so at once. */
export const interrupted = first.signal;
export const insisted = second.signal;

/** Call this once there is something to shut down cleanly. Until then, a signal simply ends the process. */
export function listenForInterrupts(): void {
  let firstAt = 0;
  const onSignal = (): void => {
    // npm passes on the signal that the terminal has already sent to the whole group.
    if (interrupted.aborted && Date.now() - firstAt < 500) return;
    if (insisted.aborted) process.exit(EXIT_INTERRUPTED);
    (interrupted.aborted ? second : first).abort();
    firstAt = Date.now();
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** A connection to a server that does not answer can't be closed, and would keep the process alive. */
export async function closeOrExit(platform: { close(): Promise<boolean> }): Promise<void> {
  if (!(await platform.close())) setTimeout(() => process.exit(), 1000).unref();
}
