import type { ReactNode } from 'react';
import { errorText } from '../data/api.js';
import type { Tone } from './badge.js';
import { Prose } from './prose.js';

interface LoadedProps<Data> {
  from: { data: Data | undefined; error: Error | null; refetch(): unknown };
  children: (data: Data) => ReactNode;
}

/** Shows a query's data, or that it is loading or failed. If a refetch fails, the old data stays, under a notice. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>): ReactNode {
  const { data, error } = from;
  return (
    <>
      {error && (
        <Notice tone="bad">
          <span className="grow">
            <strong>{data === undefined ? "Couldn't load this." : "Couldn't refresh this."}</strong>{' '}
            {errorText(error)}
          </span>
          <button type="button" className="button" onClick={() => void from.refetch()}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Its children say what to do next. */
export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'note'}>
      {children}
    </div>
  );
}

export function Warnings({ of }: { of: readonly { message: string }[] }): ReactNode {
  const messages = [...new Set(of.map(({ message }) => message))];
  if (messages.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>{messages.length === 1 ? 'Warning.' : 'Warnings'}</strong>{' '}
      <ul className="warnings">
        {messages.map((message) => (
          <li key={message}>
            <Prose text={message} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
