import type { ReactNode } from 'react';
import { Command } from './command.js';

/** For a dialog that starts trials. The server reads no checkout, so it can't tell that one was edited. */
export function InForce(): ReactNode {
  return (
    <p className="muted small">
      It uses pawl.yaml and the suite as a command last read them. If you have edited them since, run{' '}
      <Command>status</Command> first.
    </p>
  );
}
