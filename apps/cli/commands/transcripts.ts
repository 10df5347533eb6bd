import type { Command } from 'commander';

export function addTranscripts(_group: Command): void {}
