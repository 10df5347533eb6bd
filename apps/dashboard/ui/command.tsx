import type { ReactNode } from 'react';
import { pawlCommand } from '../data/command.js';

/** One of Pawl's commands, as it has to be typed on the server's machine. Its children are the arguments. */
export function Command({ children }: { children: ReactNode }): ReactNode {
  return (
    <code>
      {pawlCommand()} {children}
    </code>
  );
}
