import type { ReactNode } from 'react';
import { withControls } from '../data/remedies.js';

/** Sets what stands in backticks as code. */
export function withCode(text: string): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part));
}

/** One of Pawl's messages, with its advice in the dashboard's words. */
export function Prose({ text }: { text: string }): ReactNode {
  return withCode(withControls(text));
}
