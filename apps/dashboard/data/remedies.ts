import { type RemedyCode, reword } from '#core/remedies';
import { pawlCommand } from './command.js';

/** Where the dashboard has a control, or only the terminal can help. Other remedies read well as they are. */
function controls(pawl: string): Partial<Record<RemedyCode, string>> {
  return {
    unfreeze: 'An operator can press Unfreeze, at the top of the page.',
    stop_loop: 'Let it end, or stop it on the overview.',
    approve: 'Read it, then press Approve on its page.',
    upload_head: `Run \`${pawl} ask\` or \`${pawl} serve\` in it once.`,
    start_worker: `Start one with \`${pawl} worker\`.`,
    new_sign_in_link: `Run \`${pawl} dashboard\` for a new link.`,
  };
}

export function withControls(message: string): string {
  return reword(message, controls(pawlCommand()));
}
