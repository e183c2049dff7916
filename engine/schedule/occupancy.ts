import { idOf, ownerOf } from '../../machines/keys.js';
import type { Pool } from '../../machines/run/pool.js';
import { is } from '../../machines/tags.js';
import { nothingHeld } from '../../machines/values.js';
import type { Runtime } from '../runtime/runtime.js';
import { FileTurns } from './file-turns.js';

/** Tells the pool what each machine holds. A task that waits for a person leaves room for the work that can go on. */
export class Occupancy {
  readonly turns: FileTurns;
  /** Readers and steps that wait for a person, such as for a higher budget or a signal, by their task. */
  readonly #heldUp = new Map<string, Set<string>>();
  #lackingFunctions: ReadonlySet<string> = new Set();

  constructor(
    private readonly machines: Runtime['machines'],
    private readonly pool: Pool,
  ) {
    this.turns = new FileTurns(machines, {
      isReaderHeldUp: (task) => this.#heldUp.has(task),
      noteParking: (task) => this.#noteHolds(task),
    });
    machines.task.subscribe((name) => this.#noteHolds(name));
    machines.check.subscribe((name, state) => pool.update(idOf('check', name), state?.context.holds ?? nothingHeld));
    machines.reading.subscribe((name, state) => {
      pool.update(idOf('reading', name), state?.context.holds ?? nothingHeld, true);
      this.#noteHeldUp(name, is(state, 'heldUp') && state?.context.holdUp?.until === undefined);
    });
    machines.steps.subscribe((name, state) => {
      const { holds = nothingHeld, holdUp, landing } = state?.context ?? {};
      // The seat counts against `jobs`, and the workspace against nothing.
      pool.update(idOf('steps', name), { ...holds, seat: false }, true);
      pool.update(`${idOf('steps', name)} seat`, { ...nothingHeld, seat: holds.seat });
      const isHeldUp = is(state, 'needsPerson') || (is(state, 'heldUp') && holdUp?.until === undefined);
      this.#noteHeldUp(name, isHeldUp && !landing);
    });
  }

  /** Whether a task or a wave waits for a person, itself or through another. */
  waitsForPerson(owner: string): boolean {
    return (
      is(this.machines.task.states.get(owner), 'needsPerson') ||
      this.#heldUp.has(owner) ||
      this.#lackingFunctions.has(owner) ||
      this.turns.isParked(owner)
    );
  }

  noteLackingFunctions(tasks: ReadonlySet<string>): void {
    const before = this.#lackingFunctions;
    this.#lackingFunctions = tasks;
    for (const task of [...before, ...tasks]) this.#noteHolds(task);
  }

  #noteHeldUp(name: string, isHeldUp: boolean): void {
    const task = ownerOf(name);
    const names = this.#heldUp.get(task) ?? new Set();
    names[isHeldUp ? 'add' : 'delete'](name);
    if (names.size > 0) this.#heldUp.set(task, names);
    else this.#heldUp.delete(task);
    this.#noteHolds(task);
  }

  #noteHolds(task: string): void {
    const state = this.machines.task.states.get(task);
    const isIdle = is(state, 'pending', 'blocked') || this.waitsForPerson(task);
    this.pool.update(idOf('task', task), state?.context.holds ?? nothingHeld, isIdle);
  }
}
