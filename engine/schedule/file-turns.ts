import type { Turn } from '../../machines/landing/context.js';
import { type Contender, type Obstacle, obstaclesOf, pathsOfTurn } from '../../machines/landing/turns.js';
import { present } from '../../machines/present.js';
import { contenderOf } from '../../machines/task/rules/contender.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';

interface Room {
  /** Whether a reader of the task's work waits for a person. */
  isReaderHeldUp(task: string): boolean;
  /** Called when a task becomes parked, or stops being parked. */
  noteParking(task: string): void;
}

/** Keeps the line in which tasks wait for a file that they all change. The line is derived from their snapshots. */
export class FileTurns {
  readonly #holders = new Set<string>();
  readonly #waiters = new Map<string, () => void>();
  #obstacles = new Map<string, Obstacle>();
  #lastTicket = 0;

  constructor(
    private readonly machines: MachineRegistry,
    private readonly room: Room,
  ) {
    machines.task.subscribe((name, state) => {
      const turn = state?.context.turn;
      this.#holders[turn ? 'add' : 'delete'](name);
      this.#lastTicket = Math.max(this.#lastTicket, turn?.ticket ?? 0);
    });
  }

  /** A task that is not awake, as under a single `submit`, would never give up its turn. */
  #contenders(): Contender[] {
    const awake = [...this.#holders].filter((name) => this.machines.task.isAwake(name));
    return awake.map((name) => {
      const contender = present(contenderOf(present(this.machines.task.states.get(name))));
      return { ...contender, isParked: contender.isParked || this.room.isReaderHeldUp(name) };
    });
  }

  /** Lets each waiting task go on that has nobody ahead of it. */
  serve(): void {
    const before = this.#obstacles;
    this.#obstacles = this.#waiters.size > 0 ? obstaclesOf(this.#contenders()) : new Map();
    for (const [task, go] of this.#waiters) {
      if (this.isParked(task) !== Boolean(before.get(task)?.isParked)) this.room.noteParking(task);
      if (!this.#obstacles.has(task) && this.#waiters.delete(task)) go();
    }
  }

  isParked(task: string): boolean {
    return this.#obstacles.get(task)?.isParked === true;
  }

  hasRivals(task: string): boolean {
    return this.#holders.size > Number(this.#holders.has(task));
  }

  /** The task's turn for these files. A task that has a ticket keeps it. */
  turnFor(task: string, changed: string[]): Turn {
    const ticket = this.machines.task.states.get(task)?.context.turn?.ticket ?? ++this.#lastTicket;
    return { ticket, paths: pathsOfTurn(changed) };
  }

  isBehind(task: string, turn: Turn): boolean {
    const asker = present(contenderOf(present(this.machines.task.states.get(task)), turn));
    return obstaclesOf([...this.#contenders().filter(({ name }) => name !== task), asker]).has(task);
  }

  /** Resolves at a `serve` that finds nobody ahead of the task. */
  untilUp(task: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      this.#waiters.set(task, resolve);
      signal.addEventListener('abort', () => this.#waiters.delete(task));
    });
  }
}
