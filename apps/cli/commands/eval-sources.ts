import type { Command } from 'commander';

export function addEvalSources(_group: Command): void {}
