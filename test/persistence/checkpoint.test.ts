import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CheckpointLines, decodeCheckpoint, encodeCheckpoint } from '../../persistence/checkpoint.js';

const format = { migrations: [], history: { summarise: ({ data }) => data, topicOf: (id) => id } };
const recordsOf = (values) =>
  values.map((data, index) => ({ id: `key-${index}`, seq: index + 1, v: 1, at: 0, batch: [1, 1], data }));
const encoded = (records, whole) =>
  encodeCheckpoint(new CheckpointLines(format, whole).of(records), { seq: records.length, offset: 0 }, format);
const valuesIn = (bytes) => decodeCheckpoint(bytes, format).records.map(({ data }) => data);

test('records that are stored as differences come back exactly, with their keys in order', () => {
  const leaf = fc.constantFrom(null, undefined, 0, 1, '', 'a', [], [{ a: 1 }], [1], {});
  const objectOf = (inner) =>
    fc.array(fc.tuple(fc.constantFrom('a', 'b', '__proto__'), inner), { maxLength: 2 }).map(Object.fromEntries);
  const value = fc.oneof(fc.constant(null), objectOf(fc.oneof(leaf, objectOf(leaf))));
  fc.assert(
    fc.property(fc.array(value, { minLength: 40, maxLength: 60 }), fc.nat(2), (values, whole) => {
      expect(JSON.stringify(valuesIn(encoded(recordsOf(values), whole)))).toBe(JSON.stringify(values));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('records that are alike take little room, and damage to any one line costs at most its own record', () => {
  const values = Array.from({ length: 30 }, (_, n) => ({ context: { n, usual: 'x'.repeat(1000) } }));
  const bytes = encoded(recordsOf(values), 2);
  expect(bytes.length).toBeLessThan(JSON.stringify(values).length / 3);

  const lines = bytes.toString().split('\n');
  for (const [index, line] of lines.entries()) {
    const left = valuesIn(Buffer.from(lines.with(index, line.replace('"v"', '"~"')).join('\n')));
    expect(left).toEqual(values.filter(({ context }) => !line.includes(`"key-${context.n}"`)));
  }
});
