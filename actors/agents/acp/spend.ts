import type { UsageUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Transcript } from '../programs/adapter.js';
import { count, noTokens, sumOf, type Tokens, totalOf, type UsageCounter } from '../programs/usage.js';

/** The tokens of a turn. This part of the protocol is unstable, and agents differ on what each figure includes. */
const turnUsage = z
  .object({
    totalTokens: count,
    inputTokens: count,
    outputTokens: count,
    thoughtTokens: count,
    cachedReadTokens: count,
    cachedWriteTokens: count,
  })
  .transform((usage): Tokens => {
    const { totalTokens: total, inputTokens, outputTokens, thoughtTokens: thought } = usage;
    const { cachedReadTokens: cachedInput, cachedWriteTokens: cacheWrite } = usage;
    const cached = cachedInput + cacheWrite;
    const includesCached = total < inputTokens + outputTokens + cached && inputTokens >= cached;
    const input = includesCached ? inputTokens - cached : inputTokens;
    const output = Math.max(outputTokens + (thought > outputTokens ? thought : 0), total - input - cached);
    return { input, cachedInput, cacheWrite, output };
  });

/** Each request to a model sends the whole context. What the request before it sent is taken to be cached. */
const estimateFrom = (contexts: number[]) =>
  sumOf(
    contexts.map((size, index) => {
      const cachedInput = Math.min(size, contexts[index - 1] ?? 0);
      return { ...noTokens, input: size - cachedInput, cachedInput };
    }),
  );

/**
 * Keeps a transcript's spend up to date. The protocol gives tokens only at the end of a turn, so until then they are
 * estimated from the size of the context. A budget can then stop the turn, and a turn that is cut short is not free.
 */
export class TurnSpend {
  model: string | undefined;
  /** The size of the context at each request to the model, where the agent reported it. */
  readonly #contexts: Array<number | undefined> = [undefined];
  readonly #replies: Tokens[] = [];
  #final: Tokens | undefined;
  /** The cost of the whole conversation, earlier jobs included. */
  #usd: number | undefined;

  constructor(
    private readonly transcript: Transcript,
    private readonly counter: UsageCounter,
  ) {}

  /** The tools that the model called have ended, so it is asked again. */
  nextRequest(): void {
    this.#contexts.push(undefined);
  }

  update({ used, cost }: UsageUpdate): void {
    this.#contexts[this.#contexts.length - 1] = used;
    // An agent reports 0 for a model whose price it does not know.
    if (cost && cost.amount > 0 && cost.currency.toUpperCase() === 'USD') this.#usd = cost.amount;
    this.transcript.firstUsd ??= this.#usd;
    this.#count();
  }

  /** qwen gives each reply's tokens with its text. */
  addReply(usage: unknown): void {
    if (usage === undefined) return;
    const tokens = turnUsage.safeParse(usage).data;
    if (tokens) this.#replies.push(tokens);
    this.#count();
  }

  /** The last request failed. Copilot reports a context before it sends it, and a refused one costs nothing. */
  dropLastRequest(): void {
    this.#contexts[this.#contexts.length - 1] = undefined;
    this.#count();
  }

  /** `isRunningTotal`: the figures include the earlier prompts of this job. */
  end(usage: unknown, isRunningTotal = false): void {
    const tokens = turnUsage.safeParse(usage).data;
    if (tokens && totalOf(tokens) > 0) this.#final = isRunningTotal ? tokens : sumOf([this.#final ?? noTokens, tokens]);
    this.#count();
  }

  #tokens(): Tokens {
    if (this.#replies.length > 0) return sumOf(this.#replies);
    const final = this.#final;
    const reported = this.#contexts.flatMap((size) => size ?? []);
    if (!final) return estimateFrom(reported);
    // opencode and the codex adapter give the tokens of the last request only. Those match the last context.
    const last = reported.at(-1) ?? -1;
    if (last > totalOf(final) || last < totalOf(final) - final.output) return final;
    return sumOf([estimateFrom(this.#contexts.slice(0, -1).map((size) => size ?? last)), final]);
  }

  #count(): void {
    const { transcript, counter, model } = this;
    // A counter leaves the transcript as it is if there is nothing to count.
    Object.assign(transcript, { tokens: 0, usd: undefined });
    counter.replace({ model, tokens: this.#tokens(), usd: this.#usd });
    // The plan's `price` replaces the agent's figure, and covers only this turn.
    transcript.cumulative.usd = this.#usd !== undefined && !transcript.isEstimate;
    transcript.isInterim = !transcript.cumulative.usd;
  }
}
