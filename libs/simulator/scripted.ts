import type { Model, Reply } from './model.js';

/** Answers each request with the next reply. A request past the last gets an error that is not retried. */
export function scripted(replies: readonly (Reply | Model)[]): Model {
  let next = 0;
  return (request) => {
    const reply = replies[next++];
    if (!reply) throw new Error(`the script has ${replies.length} replies, and this is request ${next}`);
    return typeof reply === 'function' ? reply(request) : reply;
  };
}
