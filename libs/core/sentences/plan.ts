import { formatCount, formatShare } from '../format.js';

interface PlanFacts {
  tasks: number;
  baselineRate: number;
  pastTrials: number;
  pastPasses: number;
}

/** What a forecast rests on. The rate that it assumes is not the one that was measured, so both are given. */
export function forecastBasis({ tasks, baselineRate, pastTrials, pastPasses }: PlanFacts): string {
  const assumed = `It assumes ${formatShare(baselineRate)} success on ${formatCount(tasks, 'holdout task')}`;
  if (pastTrials === 0) return `${assumed}. That is a guess, since none has been tried.`;
  return `${assumed}, going by ${formatCount(pastTrials, 'past trial')}, of which ${pastPasses} passed, and allowing for luck.`;
}
