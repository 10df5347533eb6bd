const COMMAND_KEY = 'pawl.command';

/** Kept in the browser, since the sign-in page and an outage need it when the server can't be asked. */
export function rememberCommand(command: string | undefined): void {
  if (command) localStorage.setItem(COMMAND_KEY, command);
  else localStorage.removeItem(COMMAND_KEY);
}

/** What starts Pawl on the server's machine: `pawl`, or a path where that is not installed. */
export function pawlCommand(): string {
  return localStorage.getItem(COMMAND_KEY) ?? 'pawl';
}
