import { type ReactNode, useId } from 'react';
import { useProjectPath } from '../data/read.js';
import type { Tone } from './badge.js';
import { withCode } from './prose.js';

interface PageProps {
  title: string;
  /** A link to the parent screen, above the title. */
  above?: ReactNode;
  /** Short facts under the title. */
  facts?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, above, facts, actions, children }: PageProps): ReactNode {
  const { name } = useProjectPath();
  return (
    <>
      <title>{`${title.slice(0, 80)} · ${name} · Pawl`}</title>
      <div className="page-head">
        <div className="grow">
          {above && <div className="facts">{above}</div>}
          <h1 title={title}>{withCode(title)}</h1>
          {facts && <div className="facts">{facts}</div>}
        </div>
        <div className="cluster">{actions}</div>
      </div>
      {children}
    </>
  );
}

interface CardProps {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, note, actions, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <div className="card-head">
        <div className="grow">
          <h2 id={id}>{title}</h2>
          {note && <p className="muted">{note}</p>}
        </div>
        {actions && <div className="cluster">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** A few headline figures side by side. Its children are `Figure`s. */
export function Figures({ dense, children }: { dense?: boolean; children: ReactNode }): ReactNode {
  return <dl className={dense ? 'figures dense' : 'figures'}>{children}</dl>;
}

export function Figure({
  label,
  note,
  children,
}: {
  label: string;
  note?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd className="figure">{children}</dd>
      {note && <dd className="muted small">{note}</dd>}
    </div>
  );
}

/** Names and values. A value that is absent is left out. */
export function Details({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="details">
      {Object.entries(of).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A bar that only illustrates a number, which must stand beside it as text. */
export function Meter({ share, tone = 'info' }: { share: number; tone?: Tone }): ReactNode {
  return (
    <span className={`meter ${tone}`} aria-hidden>
      <i style={{ width: `${100 * Math.min(1, Math.max(0, share))}%` }} />
    </span>
  );
}
