import { ownerOf } from '../../machines/keys.js';
import { is, standingOf } from '../../machines/tags.js';
import { type KeptTask, mentions } from '../../plan/added.js';
import { never } from '../runtime/effect-runner.js';
import type { Functions } from '../runtime/functions.js';
import type { Runtime } from '../runtime/runtime.js';
import { Trigger } from '../runtime/trigger.js';
import type { Scheduler } from './scheduler.js';

/**
 * An added task outlives the process that had its functions. Until the program supplies them again, such a task does
 * not start, and a job that calls one waits. Neither holds a seat, and no attempt is spent.
 */
export class FunctionWaits {
  /** The function that each waiting effect calls, by its key. */
  readonly #jobs = new Map<string, string>();
  readonly #supplied = new Trigger();
  /** The missing functions of each added task. */
  #added = new Map<string, string[]>();
  readonly #stored: Map<string, string[]>;

  constructor(
    private readonly uses: Runtime,
    private readonly scheduler: Scheduler,
    private readonly program: { functions?: Functions; kept?(): readonly KeptTask[] },
  ) {
    this.#stored = new Map(uses.records.all('lack').map(({ task, functions }) => [task, functions]));
    uses.machines.task.subscribe((name) => (this.#added.has(name) || this.#stored.has(name)) && this.#note());
  }

  readonly #isMissing = (command: string) => !this.program.functions?.has(command);

  followPlan(): void {
    this.#added = new Map(
      (this.program.kept?.() ?? []).flatMap((kept) => {
        const task = this.uses.config.task(kept.id) ?? {};
        const own = ('functions' in kept && kept.functions) || [];
        const missing = own.filter((command) => this.#isMissing(command) && mentions(task, command));
        return missing.length > 0 ? [[kept.id, missing]] : [];
      }),
    );
    this.#supplied.fire();
    this.#note();
  }

  #note(): void {
    const { config, machines, records, lifecycle } = this.uses;
    const stateOf = (task: string) => machines.task.states.get(task);
    const lacks = new Map([...this.#added].filter(([task]) => standingOf(stateOf(task)) === 'pending'));
    for (const [key, command] of this.#jobs) lacks.set(ownerOf(key), [command]);
    this.scheduler.noteLackingFunctions(new Set(lacks.keys()));
    if (lifecycle.is('ended')) return;

    // An engine that serves one command, as the command line's does, cannot tell what the program lacks.
    const stillLacks = ([task, functions]: [string, string[]]) =>
      functions.some(this.#isMissing) && config.task(task) && !is(stateOf(task), 'finished', 'blocked');
    const shown = config.takesTasks ? lacks : new Map([...this.#stored].filter(stillLacks));
    for (const task of new Set([...this.#stored.keys(), ...shown.keys()])) {
      const functions = shown.get(task);
      if (functions?.join() === this.#stored.get(task)?.join()) continue;
      records.put('lack', task, functions ? { task, functions } : null);
      if (functions) this.#stored.set(task, functions);
      else this.#stored.delete(task);
    }
  }

  /** Waits until the program has the function. The engine may go idle meanwhile, and end. */
  async wait(key: string, command: string, signal: AbortSignal): Promise<boolean> {
    const { config, effects, lifecycle } = this.uses;
    if (!config.takesTasks) return false;
    this.#jobs.set(key, command);
    this.#note();
    while (this.#isMissing(command) && !signal.aborted) {
      await effects.pause(undefined, signal, this.#supplied.next);
      if (lifecycle.is('stopping')) await never();
    }
    this.#jobs.delete(key);
    this.#note();
    return true;
  }
}
