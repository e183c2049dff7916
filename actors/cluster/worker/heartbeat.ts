import type { Progress } from '../protocol.js';

/** The longest gap, as a share of the timeout. Two gaps fit in the timeout, so one heartbeat may be lost. */
const share = 0.4;
const firstGap = 500;

/**
 * Decides when a heartbeat is due. A hosted server bills each one, so they are as rare as the timeout allows. A job's
 * first updates go sooner, at doubling gaps, so that a short job shows progress too.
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

  /** `allowance` is the dollars left in the budget. Reaching it makes a heartbeat due at once. */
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
