import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { address } from '../dist/plan/schema/forge.js';
import { planSchema } from '../dist/plan/schema/index.js';
import { variable, variableValue } from '../dist/plan/schema/isolation.js';
import {
  agentName,
  amount,
  anyText,
  command,
  duration,
  flag,
  name,
  path,
  pattern,
  text,
} from '../dist/plan/schema/values.js';
import { descriptions } from './descriptions.js';

// Writes schema.json. zod's own converter describes a value after its preprocessing, and so would refuse every short
// form. This walks the same schema, and asks each preprocessor which short forms it takes.

const scalar = ['string', 'number', 'boolean'];
const words = ['true', 'false', 'yes', 'no', 'on', 'off', 'y', 'n', 'enabled', 'disabled', '1', '0'];
const anyCase = (word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const someText = { type: scalar, pattern: '\\S' };

const leaves = new Map([
  [anyText, { type: scalar }],
  [variableValue, { type: scalar }],
  [text, someText],
  [agentName, someText],
  [command, someText],
  [pattern, someText],
  [address, { type: 'string', pattern: '^https?://[^@?#\\s]+$' }],
  [variable, { type: 'string', pattern: '^[A-Za-z_]\\w*$' }],
  // Editors differ on \p{L}, so all beyond ASCII is let through.
  [name, { type: scalar, pattern: '^[\\w.\\u0080-\\uffff-]{1,200}$' }],
  [path, { type: scalar, pattern: '^(?!/|(.*/)?(\\.\\.|\\.git)(/|$)).*\\S' }],
  [
    flag,
    {
      anyOf: [
        { type: 'boolean' },
        { enum: [0, 1] },
        { type: 'string', pattern: `^(${words.map(anyCase).join('|')})$` },
      ],
    },
  ],
  [amount, { type: ['number', 'string'], minimum: 0, pattern: '^\\$?\\d*\\.?\\d+$' }],
  [
    duration,
    { type: ['number', 'string'], exclusiveMinimum: 0, pattern: '^\\d+(\\.\\d+)? ?([smhdwySMHDWY][a-zA-Z]*)?$' },
  ],
]);

function mappingOf(shape, place) {
  const entries = Object.entries(shape).map(([key, schema]) => {
    const description = descriptions[`${place}.${key}`] ?? descriptions[key];
    if (!description) throw new Error(`The key "${key}" needs a line in scripts/descriptions.js.`);
    const { success: isOptional, data: fallback } = schema.safeParse(undefined);
    const forms = formsOf(schema, key);
    // A key with no value counts as absent.
    const anyOf = isOptional ? [...forms, { type: 'null' }] : forms;
    const property = { description, ...(typeof fallback !== 'object' && { default: fallback }), anyOf };
    return { key, property, isOptional };
  });
  return {
    type: 'object',
    properties: Object.fromEntries(entries.map(({ key, property }) => [key, property])),
    required: entries.filter(({ isOptional }) => !isOptional).map(({ key }) => key),
    additionalProperties: false,
  };
}

const oneOf = (forms) => (forms.length === 1 ? forms[0] : { anyOf: forms });

function preprocessedForms({ in: { def }, out }, place) {
  const [full] = out.def.type === 'optional' ? [] : formsOf(out, place);
  switch (out.def.type) {
    case 'array':
      return [...formsOf(out.def.element, place), full];
    case 'object': {
      const [key] = Object.keys(def.transform('short'));
      return [...formsOf(out.def.shape[key], key), full];
    }
    // A mapping that a flag turns on or off.
    case 'optional':
      return [...formsOf(flag, place), ...formsOf(out.def.innerType.def.options.at(-1), place)];
    case 'enum':
      return [full, { type: 'string', pattern: `^(${full.enum.map((each) => each.toLowerCase()).join('|')})$` }];
    case 'number':
      return [{ ...full, type: ['integer', 'string'], pattern: '^\\d+$' }];
    default:
      throw new Error(`scripts/schema.js does not know the short forms of "${place}".`);
  }
}

/** The ways in which a value may be written. `place` is the key that it stands under. */
function formsOf(schema, place) {
  const leaf = leaves.get(schema);
  if (leaf) return leaf.anyOf ?? [leaf];
  const { def } = schema;
  switch (def.type) {
    case 'optional':
    case 'default':
      return formsOf(def.innerType, place);
    case 'pipe':
      return preprocessedForms(def, place);
    case 'object':
      return [mappingOf(def.shape, place)];
    case 'array':
      return [{ type: 'array', items: oneOf(formsOf(def.element, place)) }];
    case 'record':
      return [{ type: 'object', additionalProperties: oneOf(formsOf(def.valueType, place)) }];
    case 'enum':
      return [{ enum: schema.options }];
    case 'literal':
      return [{ enum: def.values }];
    case 'number':
      return [{ minimum: schema.minValue, maximum: schema.maxValue }];
    default:
      throw new Error(`scripts/schema.js does not know the ${def.type} under "${place}".`);
  }
}

/** Each mapping is written once, under the first key that holds it. */
function withDefinitions(root) {
  const definitions = {};
  const names = new Map();
  const shared = (value, place) => {
    if (typeof value !== 'object') return value;
    if (Array.isArray(value)) return value.map((each) => shared(each, place));
    const entries = Object.entries(value).map(([key, each]) => [key, shared(each, each?.description ? key : place)]);
    const result = Object.fromEntries(entries);
    if (value === root || !value.properties) return result;
    const content = JSON.stringify(result);
    if (!names.has(content)) names.set(content, place in definitions ? `${place}${names.size}` : place);
    definitions[names.get(content)] = result;
    return { $ref: `#/definitions/${names.get(content)}` };
  };
  return { ...shared(root), definitions };
}

export const jsonSchema = () =>
  JSON.parse(
    JSON.stringify({
      $schema: 'http://json-schema.org/draft-07/schema#',
      title: 'An ashore plan',
      ...withDefinitions(formsOf(planSchema, 'plan')[0]),
    }),
  );

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(new URL('../schema.json', import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
