import type { Command } from 'commander';

export function addExport(_group: Command): void {}
