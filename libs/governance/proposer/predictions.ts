import {
  type ProposerRecord,
  proposerRecordOf,
  type Screening,
  screeningSchema,
} from '#core/audit/predictions';
import { isScore, metricLabel } from '#core/format';
import { screeningText } from '#core/sentences/prediction';
import { LOOP } from '#core/projects/actor';
import type { Modification, Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { ProjectTransaction } from '../transaction.js';

const MAX_PREDICTIONS = 200;

function predictedBy({ source, metric }: Modification): string {
  return source?.check === undefined ? metric : `check:${source.check}`;
}

/** Records how a change did in its screen, beside what was predicted of it. */
export function noteScreening(
  tx: ProjectTransaction,
  modification: Modification,
  result: Omit<Screening, 'moved'>,
): Promise<void> {
  const metric = result.on === 'replays' ? predictedBy(modification) : modification.metric;
  const screening = {
    ...result,
    moved: isScore(metric) ? result.after > result.before : result.after < result.before,
  };
  const reason = `It was predicted to move ${metricLabel(metric).toLowerCase()}, which went from ${screeningText({ metric, screening })}.`;
  return tx.record(
    'prediction_tested',
    { subjectId: modification.id, reason, detail: { metric, ...screening } },
    LOOP,
  );
}

/** The loop's proposals since then that were tried, newest first. */
export async function proposerRecord(
  tables: Tables,
  { id: projectId }: Project,
  since: Date,
): Promise<ProposerRecord> {
  const { items } = await tables.modifications.list(projectId, {}, { limit: MAX_PREDICTIONS });
  const own = items.filter(({ proposedBy, createdAt }) => proposedBy === LOOP.name && createdAt >= since);
  const entries = await tables.audit.withActions(projectId, ['prediction_tested'], {
    since,
    limit: 2 * MAX_PREDICTIONS,
  });
  const verdicts = await tables.experiments.verdicts(own.flatMap(({ experimentId }) => experimentId ?? []));
  const predictions = own.map((one) => ({
    modificationId: one.id,
    description: one.description,
    metric: predictedBy(one),
    screening:
      screeningSchema.safeParse(entries.find(({ subjectId }) => subjectId === one.id)?.detail).data ?? null,
    verdict: verdicts.get(one.experimentId ?? '') ?? null,
  }));
  return proposerRecordOf(predictions.filter(({ screening, verdict }) => screening ?? verdict));
}
