import { channel } from 'node:diagnostics_channel';
import { once, setMaxListeners } from 'node:events';
import { MissingFunction } from '../../actors/jobs/missing-function.js';
import type { Fault } from '../../machines/fault.js';
import type { Keyed } from '../../machines/keys.js';
import { writtenAhead } from '../../persistence/saved-actor.js';
import type { Store } from '../../persistence/store.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { Clock } from './clock.js';
import type { IdleSignal } from './idle-signal.js';
import type { Lifecycle } from './lifecycle.js';

/** For tracing: a subscriber hears each effect's key as it begins, and can follow what it does. */
const tracing = channel('ashore.effect');

/** Returns a new promise each time: a shared one would hold on to every engine that ever waited for it. */
export const never = () => new Promise<never>(() => {});

/** Runs every effect on the outside, each only after the snapshot that calls for it is on disk. */
export class EffectRunner {
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly lifecycle: Lifecycle,
    private readonly idle: IdleSignal,
    /** Returns false if this engine cannot wait for the function. */
    private readonly awaitFunction: (key: string, command: string, signal: AbortSignal) => Promise<boolean>,
  ) {}

  /** A refusal ends the engine, and any other error is a fault for the machine. After the engine's end it never settles. */
  async run<Result>({ key }: Keyed, signal: AbortSignal, perform: () => Promise<Result>): Promise<Result> {
    const { ended, fail } = this.lifecycle;
    const outcome = await this.idle.busyWith(async () => {
      await writtenAhead(this.store).catch((error) => signal.aborted || fail(error));
      if (signal.aborted || ended.aborted) return undefined;
      const running = tracing.runStores({ key }, perform).then(
        (result) => ({ result }),
        (error: unknown) => ({ error }),
      );
      this.#running.set(key, running);
      return running.finally(() => this.#running.get(key) === running && this.#running.delete(key));
    });
    const error = outcome && 'error' in outcome ? outcome.error : undefined;
    if (error instanceof MissingFunction && (await this.awaitFunction(key, error.command, signal)))
      return this.run({ key }, signal, perform);
    if (error instanceof Refusal) fail(error);
    if (!outcome || ended.aborted) return never();
    if ('result' in outcome) return outcome.result;
    throw { message: messageOf(outcome.error), at: this.clock.now() } satisfies Fault;
  }

  /** The effect that is running under this key, if any. The promise never rejects. */
  running(key: string): Promise<unknown> | undefined {
    return this.#running.get(key);
  }

  settled(): Promise<unknown> {
    return Promise.all(this.#running.values());
  }

  /** Waits until the deadline, and keeps the engine busy meanwhile. It never settles if the engine stops first. */
  async sleep(until: number, signal: AbortSignal): Promise<undefined> {
    await this.idle.busyWith(() => this.pause(until, signal));
    return signal.aborted || this.lifecycle.stopping.aborted ? never() : undefined;
  }

  /** Waits until the deadline, an abort or a stop. Unlike `sleep`, it lets the engine go idle. */
  async pause(until: number | undefined, ...signals: AbortSignal[]): Promise<void> {
    // Not AbortSignal.any: a signal that lasts all night would keep a trace of every wait that was made from it.
    const cut = new AbortController();
    const abort = () => cut.abort(null);
    const all = [this.lifecycle.stopping, ...signals];
    if (all.some(({ aborted }) => aborted)) abort();
    setMaxListeners(0, ...all);
    for (const signal of all) signal.addEventListener('abort', abort);
    if (until !== undefined) await this.clock.sleepUntil(until, cut.signal).catch(() => {});
    else if (!cut.signal.aborted) await once(cut.signal, 'abort');
    for (const signal of all) signal.removeEventListener('abort', abort);
  }
}
