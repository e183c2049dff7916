import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { createMachineRegistry } from '../../dist/engine/runtime/machine-registry.js';

// What a stored snapshot relies on in its machine, and which changes to that it could not follow.

/** A state that is always left at once is in no snapshot. */
const isPassing = (node) => node.always?.some(({ guard, target }) => !guard && target) ?? false;

function statesOf(node) {
  const regions = node.type === 'parallel' ? ` of ${Object.keys(node.states).sort().join(', ')}` : '';
  const actors = node.invoke.map(({ id, src }) => `, invoking ${src} as ${id}`).sort();
  const inner = Object.values(node.states).filter((child) => !isPassing(child));
  return [[node.path.join('.'), `${node.type}${regions}${actors.join('')}`], ...inner.flatMap(statesOf)];
}

export const shapeOf = ({ machine, schema }) => ({
  states: Object.fromEntries(statesOf(machine.root)),
  context: z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }),
});

export const currentShapes = () =>
  Object.fromEntries(Object.entries(createMachineRegistry({})).map(([kind, family]) => [kind, shapeOf(family)]));

/** A JSON schema as alternatives that hold no choice themselves. */
function variantsOf({ anyOf, oneOf, enum: values, ...schema }) {
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap(variantsOf);
  if (values) return values.map((value) => ({ ...schema, const: value }));
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

/** Why some value that `old` took would be refused by `now`. */
function refusals(old, now, at) {
  return variantsOf(old).flatMap((variant) => {
    const all = variantsOf(now);
    const alike = all.filter(({ type }) => type === undefined || type === variant.type);
    const tries = (alike.length > 0 ? alike : all).map((each) => variantRefusals(variant, each, at));
    return tries.reduce((closest, each) => (each.length < closest.length ? each : closest));
  });
}

function variantRefusals(old, now, at) {
  const { properties = {}, required = [], items, additionalProperties: rest, default: _, ...rules } = now;
  if (Object.keys(rules).some((rule) => !isDeepStrictEqual(rules[rule], old[rule]))) {
    return [`${at} no longer takes ${JSON.stringify(old.const) ?? `every ${old.type ?? 'value'}`}`];
  }
  const missing = required.filter((key) => !old.required?.includes(key));
  return [
    ...missing.map((key) => `${at}.${key} is required, and has no default`),
    ...Object.entries(old.properties ?? {}).flatMap(([key, was]) => {
      if (properties[key]) return refusals(was, properties[key], `${at}.${key}`);
      return rest === false ? `${at}.${key} is no longer allowed` : [];
    }),
    ...(items ? refusals(old.items ?? {}, items, `${at}[]`) : []),
    ...(rest && old.additionalProperties ? refusals(old.additionalProperties, rest, `${at}.*`) : []),
  ];
}

/** Each change from the stored shapes that would strand a snapshot, in words. */
export function breaksBetween(stored, current) {
  return Object.entries(stored).flatMap(([kind, { states, context }]) => {
    const now = current[kind];
    if (!now) return `the ${kind} machine is gone`;
    const changed = Object.entries(states).filter(([path, was]) => now.states[path] !== was);
    return [
      ...changed.map(([path, was]) => `${kind} state "${path}" was ${was}, and is ${now.states[path] ?? 'gone'}`),
      ...new Set(refusals(context, now.context, `${kind} context`)),
    ];
  });
}
