import { type RemedyCode, reword } from '#core/remedies';

const COMMANDS: Record<RemedyCode, string> = {
  unfreeze: 'An operator can run `pawl loop unfreeze`.',
  stop_loop: 'Let it end, or run `pawl loop stop`.',
  sign_off: 'Read `pawl audit`, and sign it off.',
  approve: 'Read it, then run `pawl modification approve {}`.',
  validate: 'To validate it: pawl modification validate {}',
  apply: 'To apply it: pawl modification apply {}',
  veto: 'To veto it: pawl modification reject {}',
  read_evidence: 'To read the evidence: pawl modification show {}',
  list_modifications: '`pawl modification list` has their ids.',
  list_active: '`pawl harness show` lists the active ids.',
  use_full_id: 'Pawl prints full ids with --json.',
  list_tasks: '`pawl eval list` shows its tasks.',
  read_audit_log: 'Older ones are in `pawl audit log`.',
  import_sessions: '`pawl session import` brings in your own.',
  flag_session: 'Say what it should have done: pawl session flag ID --at EVENT NOTE',
  check_tasks: '`pawl eval check` has the judge or the script read it.',
  make_replay: 'Make one with `pawl eval from-session ID --at`.',
  accept_partly: 'Nothing was written. In `pawl chat`, `/accept partly` leaves the clashes in .rej files.',
  upload_head: 'Run `pawl ask` or `pawl serve` in it once.',
  start_worker: 'Start one with `pawl worker`.',
  use_linux: 'Run Pawl, or only `pawl worker`, in a Linux virtual machine or container.',
  new_sign_in_link: 'Run `pawl dashboard` for a new link.',
  revoke_token: 'An operator ends it with `pawl token revoke`.',
  allow_more_usd: 'For one comparison, you can give --max-usd instead.',
  raise_own_usd: 'To go on, give a larger --max-usd.',
  allow_usd: 'For the full comparison, give --max-usd {}.',
  limit_trials: 'To look for that, give --max-trials {}.',
  compare_with_head: 'To test only your edit, add --against HEAD.',
  adopt_files: 'If your agent was using such files already, run `pawl harness adopt`.',
  test_against_none: 'To see whether the harness still helps: pawl compare --baseline none',
  create_project: 'Run `pawl init` in your repository.',
  name_clone: 'Fetch it, or name its clone with --repo.',
};

/** One of Pawl's messages, with each remedy as the command or flag to type. */
export function withCommands(message: string): string {
  return reword(message, COMMANDS);
}
