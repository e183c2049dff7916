import { createActor } from 'xstate';
import type { World } from '../../actors/world.js';
import { type LifecycleEvent, lifecycleMachine } from '../../machines/lifecycle/machine.js';
import type { Halt } from '../../machines/values.js';
import { Trigger } from './trigger.js';

/** Runs the lifecycle machine, and turns its states into signals for whatever waits. */
export class Lifecycle {
  readonly actor = createActor(lifecycleMachine);
  /** Fires each time that the engine becomes idle. */
  readonly idleness = new Trigger();
  readonly #stopping = new AbortController();
  readonly #ended = new AbortController();
  readonly stopping = this.#stopping.signal;
  readonly ended = this.#ended.signal;

  constructor(private readonly world: Pick<World, 'stopAll'>) {
    this.actor.on('idle', () => this.idleness.fire());
    this.actor.subscribe((state) => {
      if (state.hasTag('ended')) this.#ended.abort();
      if (state.hasTag('stopping')) this.#stopping.abort();
    });
    this.actor.start();
  }

  is(tag: 'scheduling' | 'idle' | 'stopping' | 'ended' | 'reloading'): boolean {
    return this.actor.getSnapshot().hasTag(tag);
  }

  send(event: LifecycleEvent): void {
    if (!this.ended.aborted) this.actor.send(event);
  }

  /** Who told the engine to stop, if anyone did. */
  get halt(): Halt | undefined {
    return this.actor.getSnapshot().context.halt;
  }

  /** Ends the running jobs, keeps their work, and lets every machine come to rest. No attempt is spent. */
  stop(halt: Halt): void {
    this.send({ type: 'stop', halt });
    this.world.stopAll(this.halt ?? halt);
  }

  readonly fail = (error: unknown) => this.send({ type: 'fail', error });

  /** Waits for the promise, or returns undefined if the engine ends first. Throws the error that made the engine fail. */
  async unlessEnded<Result>(promise: Promise<Result>): Promise<Result | undefined> {
    const done = new AbortController();
    const ended = new Promise<undefined>((resolve) => {
      if (this.ended.aborted) resolve(undefined);
      this.ended.addEventListener('abort', () => resolve(undefined), { signal: done.signal });
    });
    const result = await Promise.race([promise, ended]).finally(() => done.abort());
    const { failure } = this.actor.getSnapshot().context;
    if (failure) throw failure.error;
    return result;
  }
}
