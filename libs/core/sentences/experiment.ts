// What is said of an experiment, and of the batches, trials and forecasts around it. The dashboard imports this
// file, so none of these may import anything that runs but formats.
export * from './batch.js';
export * from './ending.js';
export * from './metrics.js';
export * from './next-step.js';
export * from './outcome.js';
export * from './plan.js';
