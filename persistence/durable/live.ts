import { DurableError } from './error.js';

/** Values that belong to one process, such as a database client, by name. */
export type LiveValues = Readonly<Record<string, object | undefined>>;

export const liveKey = 'ashore$live';

export function namesOf(live: LiveValues): Map<unknown, string> {
  const names = new Map<unknown, string>();
  for (const [name, value] of Object.entries(live)) {
    if (value === undefined) continue;
    // An equal text or number elsewhere in the context would be taken for it.
    if (Object(value) !== value) throw new TypeError(`live.${name} must be an object or a function. Wrap it in one.`);
    names.set(value, name);
  }
  return names;
}

/** A copy of what was stored, with each name replaced by its value. */
export function withLive<Stored>(stored: Stored, live: LiveValues, id: string): Stored {
  return JSON.parse(JSON.stringify(stored), (_, value) => {
    const name = value?.[liveKey];
    if (typeof name !== 'string') return value;
    if (Object.hasOwn(live, name)) return live[name];
    throw new DurableError('misfit', `${id} was stored with the live value "${name}". Give it to start, in live.`);
  });
}
