import { type Proposal, proposalSchema } from '#core/proposal';
import { readYaml } from './yaml-file.js';

export function readModificationFile(file: string): Promise<Proposal> {
  return readYaml(file, proposalSchema, ['title']);
}
