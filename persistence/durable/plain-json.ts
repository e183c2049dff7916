import { Actor } from 'xstate';
import { DurableError } from './error.js';
import { liveKey } from './live.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

export const unstorable = (what: string, remedy: string) =>
  new DurableError('unstorable', `${what}, which could not be restored. ${remedy}`);

/** True for a plain object of any realm, where a comparison with `Object.prototype` would fail. */
const isRecord = (value: object) => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;

const deepest = 200;

/**
 * A copy as JSON would give it back. It throws where JSON would silently change a value, as it does a Map or a Date.
 * `children` are the actors that the value may refer to.
 */
export function plainCopy<Value extends object>(
  given: Value,
  name: string,
  live: Map<unknown, string>,
  children?: object,
): Value;
export function plainCopy(given: object, name: string, live: Map<unknown, string>, children: object = {}): Json {
  const path = [name];
  const refuse = (what: string, remedy = 'Keep plain JSON data there, or name it in `live`.') =>
    unstorable(`${path.slice(0, 8).join('.')} is ${what}`, remedy);

  function copyAt(key: string, value: unknown): Json {
    if (path.push(key) > deepest) throw refuse(`circular, or more than ${deepest} deep`);
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (live.has(value)) return { [liveKey]: live.get(value) };
    if (value instanceof Actor) return copy(value.toJSON());
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyAt(String(index), item));
    if (typeof value === 'number' || value === undefined) throw refuse(String(value));
    if (typeof value !== 'object') throw refuse(`a ${typeof value}`);
    if (!isRecord(value)) throw refuse(`an instance of ${value.constructor.name}`);
    if ('xstate$$type' in value && 'id' in value && !Object.hasOwn(children, String(value.id)))
      throw refuse('an actor that is not its child', 'Clear it when the child stops, and reach others by systemId.');
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(entries.map(([key, item]) => [key, copyAt(key, item)]));
  }

  return copy(given);
}
