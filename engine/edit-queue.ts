import { randomUUID } from 'node:crypto';
import type { TaskEdit } from '../plan/edit/task-edit.js';
import { Refusal } from '../plan/refusal.js';
import { callsOf } from './run-logic.js';
import type { Functions } from './runtime/functions.js';

interface Waiting {
  edit: TaskEdit;
  resolve(): void;
  reject(error: unknown): void;
}

/** Applies edits in the order of their calls. Those that come while one is being stored share the next write. */
export class EditQueue {
  readonly #waiting: Waiting[] = [];
  #loading: Promise<typeof import('../plan/edit/task-edit.js')> | undefined;
  #working = Promise.resolve();

  constructor(
    private readonly functions: Functions,
    /** Applies all of the edits or none. */
    private readonly apply: (edits: TaskEdit[]) => Promise<void>,
  ) {}

  async submit(type: TaskEdit['type'], id: unknown, keys: unknown): Promise<void> {
    // The schemas load only now, so that reading a run stays quick. One promise keeps the calls in their order.
    this.#loading ??= import('../plan/edit/task-edit.js');
    const own = typeof keys === 'object' && keys && !Array.isArray(keys) ? { ...keys } : keys;
    const { edit, functions } = (await this.#loading).editOf(type, id, own);
    const offer = randomUUID();
    if (functions.size > 0) this.functions.offers.set(offer, callsOf(functions));
    await new Promise<void>((resolve, reject) => {
      if (this.#waiting.push({ edit: { ...edit, offer }, resolve, reject }) === 1)
        this.#working = this.#working.then(() => this.#settle(this.#waiting.splice(0)));
    }).finally(() => this.functions.offers.delete(offer));
  }

  /** Waits for the edits that have been submitted so far. */
  async settled(): Promise<void> {
    await this.#loading;
    await this.#working;
  }

  /** A refused batch is halved until the edit at fault is alone, so that it takes no other with it. */
  async #settle(batch: Waiting[]): Promise<void> {
    try {
      await this.apply(batch.map(({ edit }) => edit));
      for (const { resolve } of batch) resolve();
    } catch (error) {
      const half = batch.length >> 1;
      if (half > 0 && error instanceof Refusal && error.kind !== 'busy')
        for (const part of [batch.slice(0, half), batch.slice(half)]) await this.#settle(part);
      else for (const { reject } of batch) reject(error);
    }
  }
}
