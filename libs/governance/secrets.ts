import type { Project } from '#store/rows';

/** The values in this process's environment that must appear in no payload and no export. */
export function secretsOf({ conditions: { agent } }: Project): string[] {
  const isSecret = (name: string): boolean =>
    /KEY|TOKEN|SECRET|PASSWORD/i.test(name) || ('env' in agent && name in agent.env);
  return Object.entries(process.env).flatMap(([name, value]) => (value && isSecret(name) ? value : []));
}
