import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { ARM_FIGURES_NOTE, armRows } from '#core/sentences/outcome';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { ArmPlot, type ArmPoint } from './arm-plot.js';
import { Card } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import type { Experiment } from './labels.js';
import { useExperiment } from './queries.js';

/** What a trial's arm is, such as `generation 3` or a model's name. */
export function ArmName({
  experimentId,
  arm,
}: {
  experimentId: string;
  arm: keyof Experiment['armNames'];
}): ReactNode {
  return useExperiment(experimentId).data?.armNames[arm];
}

/** Each arm's own success, checks, cost and time. */
export function Arms({ experiment: { id, armNames } }: { experiment: Experiment }): ReactNode {
  const read = useRead({ key: ['arms', id], watch: [`experiment:${id}`] }, (path) =>
    ok(api.GET('/projects/{name}/experiments/{id}/arms', { params: { path: { ...path, id } } })),
  );
  const columns: Column<string[]>[] = [
    { header: 'Figure', look: 'main', cell: ([label]) => label },
    { header: 'Baseline', look: 'number', cell: ([, baseline]) => baseline },
    { header: 'Candidate', look: 'number', cell: ([, , candidate]) => candidate },
  ];
  const pointsOf = (arms: Schemas['Arms']): ArmPoint[] =>
    (['baseline', 'candidate'] as const).flatMap((arm) => {
      const { costPerTrial: cost, scores } = arms[arm];
      const success = scores.objective_success;
      return cost && cost.high > 0 && success ? { arm, name: armNames[arm], cost, success } : [];
    });
  return (
    <Loaded from={read}>
      {(arms) =>
        arms.candidate.trials > 0 && (
          <Card title="Each arm by itself" note={ARM_FIGURES_NOTE}>
            <div className="arms">
              <Table stacks label="Each arm by itself" rows={armRows(arms)} columns={columns} empty={null} />
              {pointsOf(arms).length === 2 && <ArmPlot points={pointsOf(arms)} />}
            </div>
          </Card>
        )
      }
    </Loaded>
  );
}
