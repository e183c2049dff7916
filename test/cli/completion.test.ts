import { expect, test } from '@jest/globals';
import { wantedAfter } from '../../cli/completion/candidates.js';
import { createProgram } from '../../dist/cli/program/index.js';

const wanted = (line) => wantedAfter(createProgram(), line.split(' ').slice(0, -1), line.split(' ').at(-1));
const words = (line) => wanted(line).candidates.map(({ word }) => word);

test('commands, options and choices come from the program itself', () => {
  const commands = createProgram().commands.map((command) => command.name());
  expect(words('--json ').sort()).toEqual([...commands.filter((name) => name !== '__complete'), 'help'].sort());
  expect(words('run -')).toEqual(expect.arrayContaining(['-j', '--jobs', '--no-open', '--json', '-C']));
  expect(words('chart --format ')).toEqual(['svg', 'mermaid', 'json']);
  expect(words('chart --format svg ')).toContain('landing');
});

test.each([
  ['why ', 'task'],
  ['-C why why ', 'task'],
  ['retry --note why --recheck ', 'task'],
  ['run --until=', 'task'],
  ['waive cart ', 'finding'],
  ['why -- -', 'task'],
  ['why cart ', undefined],
])('after "%s" comes a %s', (line, name) => {
  expect(wanted(line).placeholder?.name).toBe(name);
});
