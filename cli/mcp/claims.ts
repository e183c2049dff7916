import { setTimeout as sleep } from 'node:timers/promises';
import type { Claim } from '../../engine/commands/schema.js';

/** A claim waits for the base's checks and for `setup`, which can outlast a call. It goes on, and the next call joins it. */
export class Claims {
  readonly #underWay = new Map<string, Promise<Claim>>();

  constructor(private readonly claim: (task: string) => Promise<Claim>) {}

  #start(task: string): Promise<Claim> {
    const claiming = this.claim(task);
    this.#underWay.set(task, claiming);
    // A worktree could be taken back before the next call, so that one asks again. A failure is kept until it is told.
    claiming.then(
      () => this.#underWay.delete(task),
      () => {},
    );
    return claiming;
  }

  /** It gives nothing if the time is up first. */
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
