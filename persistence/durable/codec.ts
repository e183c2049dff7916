import { types } from 'node:util';
import { deserialize, serialize } from 'superjson';
import { DurableError, unstorable } from './error.js';
import { isJsonObject, type Json, type JsonObject } from './stored.js';

// A value that JSON would change is stored as `{ ashore$type, json }`, with superjson's name and form for it. superjson
// is given one level at a time: on a whole value it would pass over functions and class instances in silence, drop an
// error's fields, and refuse a key such as `constructor`. Plain data never reaches it.

const tag = 'ashore$type';

export const marked = (type: Json, json: Json): JsonObject => ({ [tag]: type, json });

/** The type of a marked value. A machine's reference to its own child keeps XState's form, and has the type `child`. */
export const markOf = (value: JsonObject) => (value.xstate$$type === undefined ? value[tag] : 'child');

/** Gives what stands for an actor or a live value, and undefined for any other value. */
export type Refer = (value: object) => Json | undefined;

/** True for a plain object of any realm, where a comparison with `Object.prototype` would fail. */
const isRecord = (value: object) => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;

const deepest = 200;

/** The class that a restored error had, in case this process does not know it. */
const formerClasses = new WeakMap<object, string>();

function leaf(value: unknown): Json | undefined {
  const { json, meta } = serialize(value);
  return Array.isArray(meta?.values) ? marked(meta.values[0], JSON.parse(JSON.stringify(json))) : undefined;
}

/** Assigning to `__proto__` would change the prototype. */
export function setField(object: object, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else Object(object)[key] = value;
}

/** One pass over a value. Runs at every step, so it avoids spreads and entries, which V8 is slow at. */
class Encoding {
  readonly #path: Array<string | number>;
  readonly #openErrors: Error[] = [];

  constructor(
    name: string,
    private readonly refer: Refer,
  ) {
    this.#path = [name];
  }

  #refuse(what: string, remedy = 'Keep data there, or give that value to start, in `live`.') {
    return unstorable(`${this.#path.slice(0, 8).join('.')} is ${what}`, remedy);
  }

  #at(key: string | number, value: unknown): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    if (this.#path.push(key) > deepest) throw this.#refuse(`circular, or more than ${deepest} deep`);
    const json = typeof value === 'object' || typeof value === 'function' ? this.#object(value) : leaf(value);
    if (json === undefined) throw this.#refuse(`a ${typeof value}`, 'Use a text in its place.');
    this.#path.pop();
    return json;
  }

  #list(items: readonly unknown[]): Json[] {
    const list: Json[] = [];
    for (let index = 0; index < items.length; index++) list.push(this.#at(index, items[index]));
    return list;
  }

  fields(object: object): JsonObject {
    const fields: JsonObject = {};
    for (const key of Object.keys(object)) {
      const value: unknown = Reflect.get(object, key);
      if (value !== undefined) setField(fields, key, this.#at(key, value));
    }
    return fields;
  }

  #object(value: object): Json {
    const reference = this.refer(value);
    if (reference !== undefined) return reference;
    if (Array.isArray(value)) return this.#list(value);
    if (typeof value === 'function') throw this.#refuse('a function');
    if (!isRecord(value)) return this.#instance(value);
    const fields = this.fields(value);
    // Data from outside must not be able to pass for an actor or a live value.
    return markOf(fields) === undefined ? fields : marked('entries', this.#list(Object.entries(value)));
  }

  #instance(value: object): Json {
    if (types.isNativeError(value) || value instanceof Error || value instanceof DOMException)
      return this.#error(value);
    // The name shuts out subclasses, which would come back as their base.
    const name = value.constructor?.name;
    if (name === 'Map' && types.isMap(value)) return marked('map', this.#list([...value]));
    if (name === 'Set' && types.isSet(value)) return marked('set', this.#list([...value]));
    if (types.isDate(value) && (name === 'Date' || name === Date.name))
      return leaf(new Date(+value)) ?? marked('Date', 'Invalid Date');
    if (Buffer.isBuffer(value)) return marked('Buffer', value.toString('base64'));
    const json = /^(RegExp|URL|(Big)?(Int|Uint|Float)(8|16|32|64)(Clamped)?Array)$/.test(name) && leaf(value);
    if (json) return json;
    throw this.#refuse(
      'sessionId' in value && 'send' in value ? 'an actor of another machine' : `an instance of ${name}`,
    );
  }

  /** Leaves out a field that cannot be stored, such as a socket, so that a machine does not fail by noting a failure. */
  #error(error: Error): Json {
    if (this.#openErrors.includes(error)) throw this.#refuse('circular');
    const [depth, open] = [this.#path.length, this.#openErrors.push(error)];
    const json: JsonObject = { name: String(error.name), message: String(error.message), stack: error.stack };
    json.class = formerClasses.get(error) ?? error.constructor.name;
    const fields: Json[] = [];
    for (const key of Object.getOwnPropertyNames(error)) {
      if (key === 'name' || key === 'message' || key === 'stack') continue;
      try {
        const value = this.#at(key, Reflect.get(error, key));
        fields.push([key, value, Object.prototype.propertyIsEnumerable.call(error, key)]);
      } catch (refusal) {
        if (!(refusal instanceof DurableError)) throw refusal;
        this.#path.length = depth;
      }
    }
    this.#openErrors.length = open - 1;
    return marked('Error', { ...json, fields });
  }
}

/** The fields of an object as JSON. Throws for a value that would not come back as it is. */
export const encode = (object: object, name: string, refer: Refer) => new Encoding(name, refer).fields(object);

export interface Referents {
  /** The value for a mark of type `child`, `actor`, `live` or `entries`. Without this, those marks stay as they are. */
  resolve?(reference: JsonObject): unknown;
  /** An error's class of that name. */
  classNamed?(name: string): unknown;
}

const errorClasses = { TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, AggregateError };

const revived = (type: unknown, json: unknown): unknown =>
  deserialize(Object({ json, meta: { values: [type], v: 1 } }), { inPlace: true });

function errorFrom({ fields, class: className, ...json }: JsonObject, referents: Referents): unknown {
  const error = Object(revived('Error', json));
  const found = referents.classNamed?.(String(className)) ?? Reflect.get(errorClasses, String(className));
  if (typeof found === 'function' && found.prototype instanceof Error) Object.setPrototypeOf(error, found.prototype);
  else formerClasses.set(error, String(className));
  if (Object.getPrototypeOf(error).name === error.name) delete error.name;
  for (const [key, value, enumerable] of Object(decode(fields, referents)))
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  return error;
}

/** A copy of stored JSON, with its marked values restored. */
export function decode(value: unknown, referents: Referents): unknown {
  if (Array.isArray(value)) return value.map((item) => decode(item, referents));
  if (!isJsonObject(value)) return value;
  const type = markOf(value);
  if (type === undefined) {
    const object = {};
    for (const key of Object.keys(value)) setField(object, key, decode(value[key], referents));
    return object;
  }
  if (type === 'child' || type === 'actor' || type === 'live' || type === 'entries')
    return referents.resolve ? referents.resolve(value) : structuredClone(value);
  if (type === 'Error') return errorFrom(Object(value.json), referents);
  if (type === 'Buffer') return Buffer.from(String(value.json), 'base64');
  return revived(type, decode(value.json, referents));
}
