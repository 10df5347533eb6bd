import './shell.css';
import { Link, Outlet } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { ApiError } from '#api/client/client';
import { signOut } from '../data/api.js';
import { type Connection, ConnectionContext, useEventStream } from '../data/live.js';
import { useCaller, useProject } from '../data/project.js';
import { useProjectPath } from '../data/read.js';
import { Simulated } from '../ui/badge.js';
import { SECTIONS, type Section } from '../ui/links.js';
import { Loaded, Loading, Notice } from '../ui/states.js';
import { Brand } from './standalone-page.js';
import { FreezeSwitch } from './freeze.js';
import { ThemeChoice } from './theme.js';

const CONNECTION_LABELS = { connecting: 'Connecting', live: 'Live', lost: 'Offline' };

export function ProjectShell(): ReactNode {
  const { name } = useProjectPath();
  const connection = useEventStream(name);
  const project = useProject();
  // A project that does not exist has no stream of events, which is no outage.
  const isMissing = project.error instanceof ApiError && project.error.status === 404;
  const caller = useCaller().data;
  return (
    <ConnectionContext value={connection}>
      <a className="skip button" href="#content">
        Skip to the content
      </a>
      <header className="masthead">
        <div className="masthead-bar">
          <Link to="/" aria-label="Pawl: all projects">
            <Brand />
          </Link>
          <span className="masthead-project">{name}</span>
          <Simulated when={project.data?.simulated} />
          <span className="grow" />
          {!isMissing && (
            <span role="status" className={`connection ${connection.state}`}>
              {CONNECTION_LABELS[connection.state]}
            </span>
          )}
          {project.data && <FreezeSwitch frozen={project.data.frozen} />}
        </div>
        <Tabs name={name} />
        {!isMissing && <Banners connection={connection} frozenReason={project.data?.frozenReason} />}
      </header>
      {project.data?.assumedPrice && (
        <aside className="banners small" aria-label="Costs">
          <Notice tone="info">{project.data.assumedPrice}</Notice>
        </aside>
      )}
      <main id="content" className="content" tabIndex={-1}>
        <Loaded from={{ ...project, error: project.data ? null : project.error }}>
          {/* Wait for the event stream: data fetched before it opens could miss a change, and would be fetched again. */}
          {() => (connection.state === 'connecting' ? <Loading /> : <Outlet />)}
        </Loaded>
      </main>
      <footer className="colophon">
        <span className="grow">
          Signed in as {caller?.name} ({caller?.role})
        </span>
        <ThemeChoice />
        <button className="button quiet" onClick={() => void signOut()}>
          Sign out
        </button>
      </footer>
    </ConnectionContext>
  );
}

function Tabs({ name }: { name: string }): ReactNode {
  return (
    <nav className="tabs" aria-label="Project">
      <Link to="/projects/$name" params={{ name }} activeOptions={{ exact: true, includeSearch: false }}>
        Overview
      </Link>
      {(Object.entries(SECTIONS) as [Section, string][]).map(([section, label]) => (
        <Link key={section} to={`/projects/$name/${section}`} params={{ name }}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

function Banners({
  connection,
  frozenReason,
}: {
  connection: Connection;
  frozenReason?: string | null;
}): ReactNode {
  return (
    <div className="banners">
      {connection.state === 'lost' && (
        <Notice tone="bad">
          <strong>Connection lost.</strong> This is how things stood at{' '}
          {connection.since.toLocaleTimeString()}. Trying again…
        </Notice>
      )}
      {frozenReason && (
        <Notice tone="info">
          <span className="clipped">
            <strong>Frozen.</strong> Nothing activates, and the loop is stopped. Work that an operator started
            goes on. Reason: {frozenReason}
          </span>
        </Notice>
      )}
    </div>
  );
}
