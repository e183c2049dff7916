import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Shells } from '../../../dist/actors/git/shells.js';

const shells = new Shells({ PATH: process.env.PATH });

async function run(command) {
  const output = new PassThrough();
  const [ended, stdout] = await Promise.all([shells.run({ cwd: '/', ...command }, output), buffer(output)]);
  return { ...ended, stdout: stdout.toString() };
}

const awkward = fc.constantFrom(
  "'",
  '"',
  '\\',
  '\\c',
  '\\0',
  '$(id)',
  '`id`',
  '%s',
  '\n',
  ' ',
  '*',
  '}',
  '-n',
  '7',
  'é',
  '한',
);
const textOf = (unit) => fc.string({ unit, maxLength: 12 });

test('arguments, variables and input reach the command as they are', async () => {
  const script = 'printf "%s|%s|" "$1" "$VALUE"; cat; printf %s "$1" >&2; exit 3';
  const words = [textOf(awkward), textOf(awkward), textOf(fc.oneof(awkward, fc.constant('\0')))];
  const property = fc.asyncProperty(...words, async (word, value, input) => {
    const ended = await run({ argv: ['sh', '-c', script, 'sh', word], env: { VALUE: value }, input });
    expect(ended).toEqual({ exit: 3, stderr: word, stdout: `${word}|${value}|${input}` });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a command leaves nothing behind for the next, and one whose folder is gone does not run', async () => {
  await run({ argv: ['true'], env: { LEFT: 'over' }, cwd: '/usr' });
  expect((await run({ argv: ['sh', '-c', 'echo "$LEFT$PWD"; cat'] })).stdout).toBe('/\n');
  expect(await run({ argv: ['echo', 'ran'], cwd: '/no/such/folder' })).toMatchObject({ exit: 127, stdout: '' });
  await expect(run({ argv: ['echo', 'a\0b'] })).rejects.toThrow('null character');
});

test('large input and output pass whole, and a reader that leaves early does not spoil the next command', async () => {
  const input = 'a line\0'.repeat(500_000);
  expect((await run({ argv: ['cat'], input })).stdout === input).toBe(true);

  const output = new PassThrough();
  output.once('readable', () => output.destroy());
  expect((await shells.run({ argv: ['head', '-c', '5000000', '/dev/zero'], cwd: '/' }, output)).exit).toBe(0);
  expect((await run({ argv: ['echo', 'next'] })).stdout).toBe('next\n');
});

test('a shell that is killed fails its command, and is replaced', async () => {
  expect((await run({ argv: ['sh', '-c', 'kill -9 $PPID'] })).exit).toBe(null);
  expect(await run({ argv: ['echo', 'again'] })).toEqual({ exit: 0, stderr: '', stdout: 'again\n' });
});
