import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { z } from 'zod';
import { parsePlanText } from '../../dist/plan/parse/document.js';
import { planSchema } from '../../dist/plan/schema/index.js';
import { jsonSchema } from '../../scripts/schema.js';

const published = JSON.parse(readFileSync(new URL('../../schema.json', import.meta.url), 'utf8'));

test('schema.json is what `npm run generate` would write', () => {
  expect(published).toEqual(jsonSchema());
});

const values = `
  x | a b | "" | 0 | 3 | "3" | 1.5 | -1 | 5000 | true | No | 90s | 2 hours | soon | $7.50 | none | p1 | end | assume | null
  | /etc | src/../x | ./src | [] | [x, 2] | [[x]] | {} | { run: x, exit: 1 } | [x, { run: y, at: end }] | { rn: x }
  | { usd: 2 } | { to: x } | { by: x, threshold: P1 } | { x: y } | { x: { use: pi, args: -v } }`.split('|');

test('an editor and the parser agree on every kind of key, with every kind of value', () => {
  const editor = z.fromJSONSchema(published);
  // Of the keys that take the same forms, one is tried.
  const seen = new Set();
  const isNew = ({ anyOf }) => !seen.has(JSON.stringify(anyOf)) && seen.add(JSON.stringify(anyOf));
  const keysOf = ({ properties }) => [...Object.keys(properties).filter((key) => isNew(properties[key])), 'unknown'];
  const { tasks, verify, review } = published.definitions;
  const places = [
    [published, (key, value) => ({ tasks: '[]', [key]: value })],
    [tasks, (key, value) => ({ tasks: flow({ id: 'a', [key]: value }) })],
    [verify, (key, value) => ({ tasks: '[]', verify: flow({ run: 'a', [key]: value }) })],
    [review, (key, value) => ({ tasks: '[]', review: flow({ [key]: value }) })],
  ];
  const flow = (keys) =>
    `{ ${Object.entries(keys)
      .map(([key, value]) => `${key}: ${value.trim()}`)
      .join(', ')} }`;
  const texts = places.flatMap(([schema, place]) =>
    keysOf(schema).flatMap((key) => values.map((value) => flow(place(key, value)))),
  );
  const verdicts = texts.map((text) => ({
    text,
    parser: planSchema.safeParse(parsePlanText(text, 'plan.yaml').data).success,
    editor: editor.safeParse(parse(text)).success,
  }));
  expect(verdicts.filter(({ parser, editor }) => parser !== editor)).toEqual([]);
  expect(new Set(verdicts.map(({ parser }) => parser)).size).toBe(2);
});
