import { Link, Navigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useProjects } from '../data/project.js';
import { Badge, Simulated } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { Empty, Loaded } from '../ui/states.js';
import { StandalonePage } from './standalone-page.js';

export function Projects(): ReactNode {
  return (
    <StandalonePage title="Projects">
      <Loaded from={useProjects()}>
        {(projects) => {
          const [first] = projects;
          if (!first)
            return (
              <Empty title="No project yet">
                Run <Command>init</Command> and then <Command>serve</Command> in your repository, or try{' '}
                <Command>demo</Command>.
              </Empty>
            );
          if (projects.length === 1)
            return <Navigate to="/projects/$name" params={{ name: first.name }} replace />;
          return (
            <ul className="rows flush">
              {projects.map(({ name, generation, frozen, simulated }) => (
                <li key={name}>
                  <Link to="/projects/$name" params={{ name }} className="grow">
                    {name}
                  </Link>
                  <Simulated when={simulated} />
                  {frozen && <Badge tone="info">Frozen</Badge>}
                  <span className="muted">Generation {generation}</span>
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </StandalonePage>
  );
}
