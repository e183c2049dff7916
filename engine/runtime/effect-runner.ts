import { channel } from 'node:diagnostics_channel';
import { once, setMaxListeners } from 'node:events';
import type { Keyed } from '../../machines/effects.js';
import type { Fault } from '../../machines/fault.js';
import { writtenAhead } from '../../persistence/saved-actor.js';
import type { Store } from '../../persistence/store.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { Clock } from './clock.js';
import type { IdleSignal } from './idle-signal.js';

/** For tracing: a subscriber hears each effect's key as it begins, and can follow what it does. */
const effects = channel('ashore.effect');

/** A new one each time: a shared promise would hold on to every engine that ever waited for it. */
export const never = () => new Promise<never>(() => {});

/** Every effect on the outside passes through here. */
export class EffectRunner {
  /** What ended the engine. */
  failure: { error: unknown } | undefined;
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #shut = new AbortController();
  readonly #hurried = new AbortController();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly activity: IdleSignal,
  ) {}

  /** Aborts once no effect may begin, and no result is taken. The snapshots call for them again at the next start. */
  get signal(): AbortSignal {
    return this.#shut.signal;
  }

  shut(): void {
    this.#shut.abort();
    this.hurry();
  }

  fail(error: unknown): void {
    if (!this.signal.aborted) this.failure = { error };
    this.shut();
  }

  /** From now on nobody waits for a deadline, so the machines come to rest. */
  hurry(): void {
    this.#hurried.abort();
  }

  /** Performs an effect once its snapshot is on disk. `key` lets a stopper wait for it. */
  async pass<Result>({ key }: Keyed, signal: AbortSignal, perform: () => Promise<Result>): Promise<Result> {
    const outcome = await this.activity.during(async () => {
      await writtenAhead(this.store, signal).catch((error) => signal.aborted || this.fail(error));
      if (signal.aborted || this.signal.aborted) return undefined;
      const running = effects.runStores({ key }, perform).then(
        (result) => ({ result }),
        (error: unknown) => ({ error }),
      );
      this.#running.set(key, running);
      return running.finally(() => this.#running.get(key) === running && this.#running.delete(key));
    });
    if (outcome && 'error' in outcome && outcome.error instanceof Refusal) this.fail(outcome.error);
    if (!outcome || this.signal.aborted) return never();
    if ('result' in outcome) return outcome.result;
    throw { message: messageOf(outcome.error), at: this.clock.now() } satisfies Fault;
  }

  /** The effect that is being performed under this key, if any. It never rejects. */
  running(key: string): Promise<unknown> | undefined {
    return this.#running.get(key);
  }

  settled(): Promise<unknown> {
    return Promise.all(this.#running.values());
  }

  /** A wait that keeps the engine going. */
  async sleep(until: number, signal: AbortSignal): Promise<undefined> {
    await this.activity.during(() => this.pause(until, signal));
    return signal.aborted || this.isHurried ? never() : undefined;
  }

  /** A wait that does not, and that any of the signals cuts short. With no deadline, only they end it. */
  async pause(until: number | undefined, ...signals: AbortSignal[]): Promise<void> {
    // Not AbortSignal.any: a signal that lasts all night would keep a trace of every wait that was made from it.
    const cut = new AbortController();
    const abort = () => cut.abort(null);
    const all = [this.#hurried.signal, ...signals];
    if (all.some(({ aborted }) => aborted)) abort();
    setMaxListeners(0, ...all);
    for (const signal of all) signal.addEventListener('abort', abort);
    if (until !== undefined) await this.clock.sleepUntil(until, cut.signal).catch(() => {});
    else if (!cut.signal.aborted) await once(cut.signal, 'abort');
    for (const signal of all) signal.removeEventListener('abort', abort);
  }

  get hurried(): AbortSignal {
    return this.#hurried.signal;
  }

  get isHurried(): boolean {
    return this.#hurried.signal.aborted;
  }
}
