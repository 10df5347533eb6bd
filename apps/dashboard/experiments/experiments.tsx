import type { ReactNode } from 'react';
import { useUrlChoice } from '../data/url.js';
import { Command } from '../ui/command.js';
import { Segments } from '../ui/filters.js';
import { SectionLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { ExperimentTable, useExperiments } from './experiment-table.js';
import { CompareModel, CompareWithNone, StartRace } from './start-comparison.js';

const STATUSES = { running: 'Running', finished: 'Finished', cancelled: 'Cancelled', failed: 'Failed' };

export function Experiments(): ReactNode {
  const [status, setStatus] = useUrlChoice('status', STATUSES);
  const empty = status ? (
    <Empty title={`No experiment is ${status}`}>Choose another status to see the rest.</Empty>
  ) : (
    <Empty title="No experiment yet">
      Validate a <SectionLink to="modifications">modification</SectionLink>, or run{' '}
      <Command>compare FILE</Command>.
    </Empty>
  );
  return (
    <Page
      title="Experiments"
      facts="Paired trials of a baseline and a candidate."
      actions={
        <>
          <CompareWithNone />
          <CompareModel />
          <StartRace />
        </>
      }
    >
      <div className="card">
        <div className="card-head">
          <Segments label="Status" any="All" options={STATUSES} value={status} onChange={setStatus} />
        </div>
        <ExperimentTable from={useExperiments({ status })} empty={empty} />
      </div>
    </Page>
  );
}
