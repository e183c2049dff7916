import { randomUUID } from 'node:crypto';
import { digest } from '../../actors/names.js';
import type { TaskEdit } from '../../plan/edit/task-edit.js';
import type { NamedFunction } from '../../plan/functions.js';
import { Refusal } from '../../plan/refusal.js';

const ids = new WeakMap<object, string>();

function idOf({ call }: NamedFunction): string | undefined {
  if (!ids.has(call)) ids.set(call, randomUUID());
  return ids.get(call);
}

/** A program's functions, by the placeholders that stand for them in its plan. Added tasks bring more. */
export class Functions extends Map<string, NamedFunction> {
  /** The functions of the edits that have yet to be accepted. One that is refused must replace nothing. */
  readonly offers = new Map<string, ReadonlyMap<string, NamedFunction>>();
  #version: string | undefined;

  /**
   * A random id for this code. A function's text shows neither its imports nor its closures, so no two processes share
   * a version.
   */
  get version(): string | undefined {
    if (this.size > 0) this.#version ??= digest([...this.values()].map(idOf));
    return this.#version;
  }

  /** A function cannot be sent to another process. */
  requireOffer({ id, offer = '', functions }: TaskEdit): void {
    if (functions.length === 0 || this.offers.has(offer)) return;
    const message = `The task "${id}" has functions, and the run's engine belongs to another process or another Run.`;
    throw new Refusal('usage', message, 'Add it through the Run that started the engine, or give it commands.');
  }

  /** Takes the functions of an edit. A repeated addition supplies only those that are missing. */
  accept(offer: string | undefined, isRepeat: boolean): void {
    for (const [command, named] of this.offers.get(offer ?? '') ?? []) {
      if (isRepeat && this.has(command)) continue;
      // What the earlier check has passed says nothing of this one.
      if (this.get(command)?.isCheck) this.#version = undefined;
      this.set(command, named);
    }
  }
}
