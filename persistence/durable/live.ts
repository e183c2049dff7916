import { DurableError } from './error.js';

/** What belongs to one process, by name: a database client, a function, an actor's logic or an error's class. */
export type LiveValues = Readonly<Record<string, object | undefined>>;

export class Live {
  readonly #names = new Map<unknown, string>();

  constructor(private readonly values: LiveValues = {}) {
    for (const [name, value] of Object.entries(values)) {
      if (value === undefined) continue;
      // An equal text or number elsewhere in the context would be taken for it.
      if (Object(value) !== value) throw new TypeError(`live.${name} must be an object or a function. Wrap it in one.`);
      this.#names.set(value, name);
    }
  }

  nameOf(value: unknown): string | undefined {
    return this.#names.get(value);
  }

  /** `whose` names the actor that was stored with it. */
  named(name: string, whose: string): object | undefined {
    if (Object.hasOwn(this.values, name)) return this.values[name];
    throw new DurableError(
      'misfit',
      `${whose} was stored with the live value "${name}". Give it to start, in \`live\`.`,
    );
  }

  readonly classNamed = (name: string) =>
    Object.values(this.values).find((value) => typeof value === 'function' && value.name === name);
}
