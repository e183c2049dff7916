import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim } from '../../engine/commands/schema.js';

/** A claim waits for the base's checks and `setup`, which can outlast a tool call. The next call rejoins it. */
export class Claims {
  readonly #underWay = new Map<string, Promise<Claim>>();

  constructor(private readonly claim: (task: string) => Promise<Claim>) {}

  #start(task: string): Promise<Claim> {
    const claiming = this.claim(task);
    this.#underWay.set(task, claiming);
    // Forget a success, since the worktree may be released before the next call. Keep a failure until reported.
    claiming.then(
      () => this.#underWay.delete(task),
      () => {},
    );
    return claiming;
  }

  /** Returns undefined on timeout. */
  async within(task: string, seconds: number, signal: AbortSignal): Promise<Claim | undefined> {
    const timeUp = sleep(seconds * 1000, undefined, { signal, ref: false }).catch(() => undefined);
    try {
      return await Promise.race([this.#underWay.get(task) ?? this.#start(task), timeUp]);
    } catch (error) {
      this.#underWay.delete(task);
      throw error;
    }
  }
}
