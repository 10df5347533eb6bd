import { totalTokens } from '#core/usage';
import type { Answer, Denial } from './model.js';
import { tokensIn } from './providers/attempt.js';
import type { Prefix, Reply, ToolResult } from './providers/provider.js';
import type { Run } from './run.js';

const SUMMARY_REQUEST =
  'This conversation is about to be replaced by your summary of it. Call no tool. Write down what you ' +
  'did and learned, which files you changed, what failed, and what remains to do.';

/** What one agent has said and heard. It only ever grows at its end, until it is compacted. */
export class Transcript {
  readonly #run: Run;
  readonly #prefix: Prefix;
  #items: unknown[] = [];
  #tokens = 0;
  /** The size just after the last compaction. Where that is already large, another would gain nothing. */
  #floor: number | undefined;
  #providerCompacts = true;

  constructor(run: Run, prefix: Prefix) {
    this.#run = run;
    this.#prefix = prefix;
  }

  say(results: readonly ToolResult[], text?: string): void {
    this.#append(this.#run.model.provider.userTurn(results, text));
  }

  async reply(): Promise<Answer<Reply> | Denial> {
    const answer = await this.#complete(this.#items);
    if ('stop' in answer) return answer;
    this.#append(answer.value.items);
    if (answer.usage) this.#tokens = totalTokens(answer.usage);
    this.#floor ??= this.#tokens;
    return answer;
  }

  get isLong(): boolean {
    const threshold = this.#run.settings.compactAtTokens;
    return this.#floor !== undefined && this.#tokens >= Math.max(threshold, this.#floor + threshold / 4);
  }

  /** Replaces the transcript by a summary, followed by `reminder`. Where none can be had, it stays as it is. */
  async compact(reminder: string): Promise<void> {
    const items = (await this.#providersSummary(reminder)) ?? (await this.#modelsSummary(reminder));
    this.#floor = undefined;
    if (!items) return;
    this.#items = [];
    this.#tokens = 0;
    this.#append(items);
  }

  async #providersSummary(reminder: string): Promise<unknown[] | undefined> {
    const { model } = this.#run;
    const compact = model.provider.compact?.bind(model.provider, this.#prefix, this.#items);
    if (!compact || !this.#providerCompacts) return undefined;
    const answer = await model.request(this.#run, compact);
    // Not every model has it, and a refusal is the only way to find out.
    this.#providerCompacts = 'value' in answer && answer.value.length > 0;
    if ('stop' in answer) return undefined;
    return this.#recorded('provider', answer, this.#providerCompacts)
      ? [...answer.value, ...this.#userText(reminder)]
      : undefined;
  }

  async #modelsSummary(reminder: string): Promise<unknown[] | undefined> {
    const answer = await this.#complete([...this.#items, ...this.#userText(SUMMARY_REQUEST)]);
    if ('stop' in answer) return undefined;
    const { text, ending, calls } = answer.value;
    if (!this.#recorded('model', answer, text.trim() !== '' && ending === 'complete' && calls.length === 0))
      return undefined;
    return this.#userText(`${reminder}\n\nYour summary of the work so far:\n\n${text}`);
  }

  #recorded(by: 'provider' | 'model', { usage }: Answer<unknown>, isUsable: boolean): boolean {
    this.#run.emit(
      isUsable
        ? { type: 'compaction', by, usage }
        : { type: 'model_error', message: `The ${by} gave no summary.`, usage },
    );
    return isUsable;
  }

  #complete(items: readonly unknown[]): Promise<Answer<Reply> | Denial> {
    const { model } = this.#run;
    return model.request(this.#run, (exchange) => model.provider.complete(this.#prefix, items, exchange));
  }

  #userText(text: string): unknown[] {
    return this.#run.model.provider.userTurn([], text);
  }

  #append(items: readonly unknown[]): void {
    this.#items.push(...items);
    this.#tokens += tokensIn(JSON.stringify(items).length);
  }
}
