import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import pLimit from 'p-limit';
import { ok, type Schemas } from '#api/client/client';
import { ConflictError, messageOf } from '#core/errors';
import type { ModelChoice } from '#core/sessions/live';
import type { Head } from '#core/sessions/session';
import type { Checkout } from '#formats/git/checkout';
import type { Scope } from '../project.js';
import { whenAborted } from '../server/interrupt.js';
import { uploadBlobs } from '../upload.js';

const PAGE = 5000;
const RETRY_MS = 1000;

export type LiveState = Omit<Schemas['LiveState'], 'events'>;
export type LiveEvent = Schemas['LiveEvent'];
export type MessageKind = 'prompt' | 'steer' | 'compact';

/** A project on a server, and the user's files. */
export interface Desk {
  scope: Scope;
  checkout: Checkout;
}

async function sendCheckout({ scope, checkout }: Desk, known?: string): Promise<Head> {
  const head = await checkout.snapshot();
  if (head.workspace !== known) await uploadBlobs(scope.api, checkout.blobs);
  return head;
}

/** What every front end does with a live session. It holds only a copy of the server's state. */
export class LiveClient extends EventEmitter<{ change: [events: LiveEvent[]] }> {
  readonly events: LiveEvent[] = [];
  /** Why the state may be out of date. */
  outage: string | undefined;
  private readonly reading = pLimit(1);
  /** What the user does takes effect in the order in which it was done. */
  private readonly acting = pLimit(1);
  private readonly closing = new AbortController();
  private readonly params: { path: { name: string; id: string } };

  private constructor(
    readonly desk: Desk,
    public state: LiveState,
  ) {
    super();
    this.params = { path: { ...desk.scope.path, id: state.id } };
  }

  static async open(desk: Desk, choice: ModelChoice): Promise<LiveClient> {
    const { api, path } = desk.scope;
    const body = { ...choice, head: await sendCheckout(desk) };
    return LiveClient.resume(
      desk,
      (await ok(api.POST('/projects/{name}/live', { params: { path }, body }))).id,
    );
  }

  static async resume(desk: Desk, id: string): Promise<LiveClient> {
    const { api, path } = desk.scope;
    const params = { path: { ...path, id }, query: { limit: PAGE } };
    const page = await ok(api.GET('/projects/{name}/live/{id}', { params }));
    const client = new LiveClient(desk, page);
    if (client.take(page)) await client.refresh();
    return client;
  }

  get isRunning(): boolean {
    return this.state.latest?.isRunning ?? false;
  }

  /** Keeps the state fresh, and a worker serving the session, until it is closed. */
  async follow(): Promise<void> {
    const { signal } = this.closing;
    const listening = this.listen(signal);
    await this.desk.scope.working(this.state.id, 1, () => whenAborted(signal)).finally(() => this.close());
    await listening;
  }

  close(): void {
    this.closing.abort();
  }

  /** The user's own edits go along, unless changes of the agent's still wait to be accepted. */
  send(text: string, kind: MessageKind = 'prompt'): Promise<void> {
    return this.act(async ({ api }) => {
      await this.refresh();
      if (!this.isRunning && !this.state.patchDigest) await this.catchUp();
      await ok(
        api.POST('/projects/{name}/live/{id}/messages', { params: this.params, body: { text, kind } }),
      );
    });
  }

  rearrange(message: string, move: 'up' | 'down' | 'now' | 'drop'): Promise<void> {
    const request = { params: this.params, body: { message, move } };
    return this.act(({ api }) => ok(api.POST('/projects/{name}/live/{id}/queue', request)));
  }

  interrupt(): Promise<void> {
    return this.act(({ api }) =>
      ok(api.POST('/projects/{name}/live/{id}/interrupt', { params: this.params })),
    );
  }

  choose(body: ModelChoice): Promise<void> {
    return this.act(({ api }) =>
      ok(api.PUT('/projects/{name}/live/{id}/model', { params: this.params, body })),
    );
  }

  async patch(): Promise<Buffer> {
    const request = { params: this.params, parseAs: 'arrayBuffer' } as const;
    const bytes = await ok(this.desk.scope.api.GET('/projects/{name}/live/{id}/patch', request));
    // An empty answer has no body at all.
    return Buffer.from(bytes ?? new ArrayBuffer(0));
  }

  async exchange(): Promise<string> {
    return (await ok(this.desk.scope.api.GET('/projects/{name}/live/{id}/exchange', { params: this.params })))
      .text;
  }

  /** Writes the agent's changes to the checkout. Returns git's word on what did not fit, with `inPart`. */
  accept(inPart = false): Promise<string> {
    return this.settle(async () => this.desk.checkout.apply(await this.patch(), inPart));
  }

  async discard(): Promise<void> {
    await this.settle(() => Promise.resolve(''));
  }

  refresh(): Promise<void> {
    return this.reading(async () => {
      for (let isFull = true; isFull;) {
        const { prompt, index } = this.events.at(-1) ?? {};
        const params = { ...this.params, query: { prompt, index, limit: PAGE } };
        isFull = this.take(await ok(this.desk.scope.api.GET('/projects/{name}/live/{id}', { params })));
      }
    });
  }

  /** Returns whether the page was full, so that more events may follow. */
  private take({ events, ...state }: Schemas['LiveState']): boolean {
    // The draft was read first, so it may be the start of a reply that is among the events. It may also be the next one's.
    const { latest } = state;
    const replies = events.flatMap(({ event }) =>
      event.type === 'model_reply' && !event.parentCallId ? event.text : [],
    );
    if (latest && replies.some((text) => text.startsWith(latest.draft))) latest.draft = '';
    this.events.push(...events);
    const isFull = events.length === PAGE;
    if (!isFull) [this.state, this.outage] = [state, undefined];
    this.emit('change', events);
    return isFull;
  }

  private settle(work: () => Promise<string>): Promise<string> {
    return this.act(async () => {
      await this.refresh();
      const { patchDigest } = this.state;
      if (this.isRunning) throw new ConflictError('The agent is still at work. Wait, or interrupt it.');
      if (!patchDigest) throw new ConflictError('The agent has made no change.');
      const said = await work();
      await this.catchUp(patchDigest);
      return said;
    });
  }

  private async catchUp(patchDigest: string | null = null): Promise<void> {
    const head = await sendCheckout(this.desk, this.state.workspace);
    if (head.workspace === this.state.workspace && !patchDigest) return;
    const request = { params: this.params, body: { head, patchDigest } };
    await ok(this.desk.scope.api.PUT('/projects/{name}/live/{id}/head', request));
  }

  private act<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    return this.acting(async () => {
      const result = await work(this.desk.scope);
      await this.refresh();
      return result;
    });
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const { api, path } = this.desk.scope;
    const lose = (error: unknown): void => {
      this.outage = messageOf(error);
      if (!signal.aborted) this.emit('change', []);
    };
    while (!signal.aborted) {
      try {
        const body = await ok(
          api.GET('/projects/{name}/events', { params: { path }, parseAs: 'stream', signal }),
        );
        // The pipe needs the signal too: Node's fetch stops heeding it once its Request has been garbage-collected.
        const messages = body
          ?.pipeThrough(new TextDecoderStream(), { signal })
          .pipeThrough(new EventSourceParserStream());
        for await (const { data } of messages ?? []) {
          const { type } = JSON.parse(data) as Schemas['Event'];
          // One read that waits is enough, however many notices come meanwhile.
          if ((type !== 'ping' || this.outage) && this.reading.pendingCount === 0) this.refresh().catch(lose);
        }
      } catch (error) {
        lose(error);
      }
      await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
    }
  }
}
