import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createMachine } from 'xstate';
import { z } from 'zod';
import { format } from '../../dist/engine/format.js';
import { versionOf } from '../../dist/persistence/format.js';
import { fixtures, gate, unpack } from '../fixtures/state/fixture.js';
import { breaksBetween, currentShapes, shapeOf } from './stored-shape.js';

const versions = Array.from({ length: versionOf(format) }, (_, index) => `v${index + 1}`);

test.each(versions)('a run that was stored in mid-flight as %s goes on to the end', async (version) => {
  const repo = await unpack(join(fixtures, version));
  const stored = await repo.status();
  expect(stored.state).toBe('interrupted');
  expect(stored.states()).toEqual(['landed', 'executing', 'executing', 'accepting', 'accepting', 'pending']);
  repo.open(gate);

  const run = await repo.run();
  expect(run).toMatchObject({ state: 'done', warnings: [] });
  expect(run.tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 2, 1, 1, 1]);
  expect(run.task('landed').commit).toBe(stored.task('landed').commit);
  expect(repo.tally('starts').sort()).toEqual(['implementing', 'pending', 'remediating']);
  expect((await repo.landedOn()).sort()).toEqual(run.tasks.map(({ id }) => id).sort());
});

// If this fails, add a migration to engine/format.ts and run test/fixtures/state/make.js for the new version.
test('the machines can go on from any snapshot of the current format version', () => {
  const stored = JSON.parse(readFileSync(join(fixtures, versions.at(-1), 'machines.json'), 'utf8'));
  expect(Object.keys(stored)).toContain('task');
  expect(breaksBetween(stored, currentShapes())).toEqual([]);
});

const working = { invoke: { id: 'work', src: 'work' } };
const states = { idle: {}, working, deciding: { always: 'idle' }, done: { type: 'final' } };
const outcome = (...more) => z.array(z.union([z.object({ kind: z.literal('ok'), at: z.number() }), ...more]));
const fields = { step: z.number(), note: z.string().nullable(), role: z.enum(['a', 'b']), outcomes: outcome(z.null()) };

const defined = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value));
const toy = (change = {}) => ({
  toy: shapeOf({
    machine: createMachine({ initial: 'idle', states: defined({ ...states, ...change.states }) }),
    schema: z.object(defined({ ...fields, ...change.fields })),
  }),
});

test.each([
  ['a state is renamed', { states: { working: null, busy: working } }, /"working" .* is gone/],
  ['a state gains inner states', { states: { idle: { initial: 'a', states: { a: {} } } } }, /"idle" .* is compound/],
  ['a state gains an actor', { states: { idle: working } }, /"idle" .* invoking work/],
  ['an actor is renamed', { states: { working: { invoke: { id: 'work', src: 'toil' } } } }, /invoking toil/],
  ['a final state is final no more', { states: { done: {} } }, /"done" was final/],
  ['a field is added with no default', { fields: { more: z.number() } }, /context.more is required/],
  ['a field changes its type', { fields: { step: z.string() } }, /context.step no longer takes every number/],
  ['a field gains a bound', { fields: { step: z.number().min(1) } }, /context.step no longer/],
  ['a field may no longer be null', { fields: { note: z.string() } }, /context.note no longer takes every null/],
  ['a choice is dropped', { fields: { role: z.enum(['a']) } }, /context.role no longer takes "b"/],
  ['a variant in a list is dropped', { fields: { outcomes: outcome() } }, /context.outcomes\[\] no longer/],
])('old snapshots are seen to be stranded when %s', (_, change, words) => {
  expect(breaksBetween(toy(), toy(change))).toEqual([expect.stringMatching(words)]);
});

test('changes that old snapshots can follow are let through', () => {
  const changed = toy({
    states: { reviewing: working, deciding: null },
    fields: {
      ...{ note: null, step: z.number().nullable(), role: z.enum(['a', 'b', 'c']) },
      ...{ cost: z.number().default(0), by: z.string().optional(), outcomes: outcome(z.null(), z.string()) },
    },
  });
  expect(breaksBetween(toy(), changed)).toEqual([]);
});
