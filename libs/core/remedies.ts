// What a user can do about a problem. The dashboard imports this file, so it must import nothing.

/**
 * Each remedy has a code, and a sentence that names no command, flag or button. `{}` stands for an id or a number.
 * A message holds the sentence, so it reads well anywhere and is stored as plain text. A front end finds the
 * sentence and puts its own words in its place. Stored messages hold these sentences, so do not reword one.
 */
const REMEDIES = {
  unfreeze: 'An operator can unfreeze the project.',
  stop_loop: 'Let that run end, or stop the loop.',
  sign_off: 'Read the audit, and sign it off.',
  approve: 'Read modification {}, then approve it.',
  validate: 'Validate modification {} next.',
  apply: 'An operator can apply modification {}.',
  veto: 'An operator can veto modification {}.',
  read_evidence: 'Read the evidence for modification {}.',
  list_modifications: 'The list of modifications has their ids.',
  list_active: 'The live harness lists the active ids.',
  use_full_id: 'The JSON form of a record has its full id.',
  list_tasks: "The suite's list of tasks has their ids.",
  read_audit_log: 'Older decisions are in the audit log.',
  import_sessions: 'You can import sessions of your own.',
  flag_session: 'Flag the event with a note of what the agent should have done.',
  check_tasks: 'A check of the suite has the judge or the script read it.',
  make_replay: 'Make one from a real session, at the event of its mistake.',
  accept_partly: 'Nothing was written. The changes can be accepted in part.',
  upload_head: "Send it the repository's files first.",
  start_worker: 'Start a worker for this server.',
  use_linux: 'Run Pawl, or only its worker, in a Linux virtual machine or container.',
  new_sign_in_link: 'Get a new sign-in link with an API token.',
  revoke_token: 'An operator can revoke the token.',
  allow_more_usd: 'A single comparison can also be given its own budget.',
  raise_own_usd: 'To go on, give it a larger budget.',
  allow_usd: 'The full comparison needs a budget of {} USD.',
  limit_trials: 'To look for that, limit the comparison to {} trials.',
  compare_with_head: 'To test only your edit, compare it with the last commit.',
  adopt_files: 'If the agent was using such files already, an operator can adopt them.',
  test_against_none: 'To see whether the harness still helps, compare it with none.',
  create_project: 'Create a project in your repository first.',
  name_clone: 'Fetch that commit, or name a clone that has it.',
} as const;

export type RemedyCode = keyof typeof REMEDIES;
export const REMEDY_CODES = Object.keys(REMEDIES) as RemedyCode[];

export interface Remedy {
  code: RemedyCode;
  /** The id or number that it is about, if it has one. */
  value?: string;
}

const PATTERNS = REMEDY_CODES.map((code) => ({
  code,
  pattern: new RegExp(REMEDIES[code].replaceAll('.', '\\.').replace('{}', '(?<value>[\\w-]+)'), 'g'),
}));

/** The sentence to put in a message. */
export function advise(code: RemedyCode, value: string | number = ''): string {
  return REMEDIES[code].replace('{}', String(value));
}

export function remediesIn(message: string): Remedy[] {
  return PATTERNS.flatMap(({ code, pattern }) =>
    [...message.matchAll(pattern)].map(({ groups }) => ({ code, value: groups?.value })),
  );
}

/** The message with its remedies in a front end's own words, where it has some. */
export function reword(message: string, wordings: Partial<Record<RemedyCode, string>>): string {
  return PATTERNS.reduce(
    (text, { code, pattern }) => text.replace(pattern, wordings[code]?.replace('{}', '$<value>') ?? '$&'),
    message,
  );
}
