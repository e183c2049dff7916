import { z } from 'zod';
import { orUndefined } from '../../files.js';

const record = z.record(z.string(), z.unknown());
const objectSchema = z.looseObject({ properties: record, required: z.array(z.string()).catch([]) });

const mapValues = (object: object, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** OpenAI's strict mode refuses a schema with optional or further properties, so the optional ones become nullable. */
export function strictSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(strictSchema);
  if (typeof schema !== 'object' || schema === null) return schema;
  const object = objectSchema.safeParse(schema).data;
  if (!object) return mapValues(schema, strictSchema);
  const { properties, required, ...rest } = object;
  return {
    ...mapValues(rest, strictSchema),
    properties: mapValues(properties, (each, name) =>
      required.includes(name) ? strictSchema(each) : { anyOf: [strictSchema(each), { type: 'null' }] },
    ),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}

/** Parses an answer to a strict schema and drops its nulls. Returns undefined for prose. */
export const strictAnswer = (message: string): unknown =>
  orUndefined(() => record.parse(JSON.parse(message, (_, value: unknown) => value ?? undefined)));
