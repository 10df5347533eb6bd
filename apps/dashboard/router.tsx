import { createRootRoute, createRoute, createRouter, Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { errorText } from './data/api.js';
import { Audit } from './audit/audit.js';
import { BatchScreen } from './batches/batch.js';
import { Batches } from './batches/batches.js';
import { ExperimentScreen } from './experiments/experiment.js';
import { Experiments } from './experiments/experiments.js';
import { Generations } from './generations/generations.js';
import { ModificationScreen } from './modifications/modification.js';
import { Modifications } from './modifications/modifications.js';
import { Propose } from './modifications/propose.js';
import { Overview } from './overview/overview.js';
import { RulePairsScreen } from './rules/rule-pairs.js';
import { RuleTestScreen } from './rules/rule-test.js';
import { Rules } from './rules/rules.js';
import { SessionScreen } from './sessions/session.js';
import { Sessions } from './sessions/sessions.js';
import { Suite } from './suite/suite.js';
import { PairScreen } from './trials/pair.js';
import { TrialScreen } from './trials/trial.js';
import { ProjectShell } from './shell/project-shell.js';
import { Projects } from './shell/projects.js';
import { Notice } from './ui/states.js';

type Search = Record<string, string | undefined>;

const root = createRootRoute({ validateSearch: (search) => search as Search });
const project = createRoute({ getParentRoute: () => root, path: 'projects/$name', component: ProjectShell });
const getParentRoute = (): typeof project => project;

// oxlint-disable-next-line typescript/explicit-function-return-type -- the inferred type is what checks links
function screen<const Path extends string>(path: Path, component: () => ReactNode) {
  return createRoute({ getParentRoute, path, component, remountDeps: ({ params }) => params });
}

// No screen is loaded on demand, since one first opened during an outage could then not be shown at all.
const routeTree = root.addChildren([
  createRoute({ getParentRoute: () => root, path: '/', component: Projects }),
  project.addChildren([
    screen('/', Overview),
    screen('rules', Rules),
    screen('rules/$id', RuleTestScreen),
    screen('rules/$id/$rule', RulePairsScreen),
    screen('experiments', Experiments),
    screen('experiments/$id', ExperimentScreen),
    screen('experiments/$id/pairs/$pair', PairScreen),
    screen('trials/$id', TrialScreen),
    screen('modifications', Modifications),
    screen('modifications/new', Propose),
    screen('modifications/$id', ModificationScreen),
    screen('generations', Generations),
    screen('sessions', Sessions),
    screen('sessions/$id', SessionScreen),
    screen('batches', Batches),
    screen('batches/$id', BatchScreen),
    screen('suite', Suite),
    screen('audit', Audit),
  ]),
]);

/** Replaces the router's default, which treats values as JSON and would turn a search for "007" into a number. */
function stringifySearch(search: Search): string {
  const query = new URLSearchParams(Object.entries(search).filter(([, value]) => value) as string[][]);
  return query.size > 0 ? `?${query}` : '';
}

function NotFound(): ReactNode {
  return (
    <div className="empty">
      <h1>There is no such page</h1>
      <p>
        Check the address, or go to <Link to="/">the start</Link>.
      </p>
    </div>
  );
}

function Broken({ error }: { error: unknown }): ReactNode {
  return (
    <Notice tone="bad">
      <span className="grow">
        <strong>This screen failed.</strong> {errorText(error)}
      </span>
      <button className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}

export function createAppRouter(): ReturnType<typeof createRouter<typeof routeTree>> {
  return createRouter({
    routeTree,
    parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
    stringifySearch,
    scrollRestoration: true,
    defaultNotFoundComponent: NotFound,
    defaultErrorComponent: Broken,
  });
}

declare module '@tanstack/react-router' {
  interface Register {
    router: ReturnType<typeof createAppRouter>;
  }
}
