import type { Progress } from '../protocol.js';

/** Of the timeout. Two beats fit in it with time to spare, so that one may be lost. */
const share = 0.4;
const firstGap = 500;

/**
 * Says when a heartbeat is due. A hosted server bills each, so they are as rare as their timeout allows. A job's first
 * news goes sooner, at gaps that double, so that a short job can be followed too.
 */
export class Heartbeat {
  readonly #longest: number;
  #gap = firstGap;
  #sentAt: number;
  #sent: string | undefined;
  #hasCrossed = false;

  /** `timeout` is in seconds, and times are in ms. */
  constructor(timeout: number, now: number) {
    this.#longest = timeout * 1000 * share;
    this.#sentAt = now;
  }

  /** `allowance`: the dollars that were left of the budget. The coordinator must hear at once that they are spent. */
  isDue(now: number, progress: Progress | undefined, allowance = Infinity): boolean {
    const text = progress && JSON.stringify(progress);
    const isNews = text !== this.#sent;
    const crosses = !this.#hasCrossed && (progress?.transcript?.usd ?? progress?.usage?.usd ?? 0) >= allowance;
    if (!crosses && now - this.#sentAt < Math.min(isNews ? this.#gap : this.#longest, this.#longest)) return false;
    this.#hasCrossed ||= crosses;
    if (isNews) this.#gap *= 2;
    [this.#sent, this.#sentAt] = [text, now];
    return true;
  }
}
