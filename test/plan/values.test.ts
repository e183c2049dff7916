import { expect, test } from '@jest/globals';
import { asWritten } from '../../dist/plan/plan.js';
import { read } from './reading.js';

test.each(['1.10', '007', '1e3', '0x1F', 'true', 'no', '.inf', '2026-01-02', '12345678901234567890'])(
  'the scalar %s is the text as typed',
  (typed) => {
    const { tasks } = read(`tasks:\n- {id: ${typed}, run: ${typed}}\n- {id: next, run: x, needs: ${typed}}`);
    expect(tasks).toMatchObject([{ id: typed, run: typed }, { needs: [typed] }]);
  },
);

test('keys that are the same number in other words are different keys', () => {
  const text = 'tasks: {id: a, run: x, requirements: {1.1: One, 1.10: Ten}, verify: {run: t, covers: [1.1, 1.10]}}';
  expect(read(text).tasks[0].requirements).toEqual({ '1.1': 'One', '1.10': 'Ten' });
});

test('a comment beside or below a prompt is a comment', () => {
  const text = 'tasks:\n- id: a\n  prompt: Do it # soon\n- id: b\n  prompt: Do it\n    #later\n  #needs: a\n';
  expect(read(text).tasks.map(({ prompt }) => prompt)).toEqual(['Do it', 'Do it']);
});

test('one value is a list of one', () => {
  const one = 'setup: npm ci\nverify: {run: t, contains: ok}\ntasks: {id: a, run: x, files: src, lock: db, verify: u}';
  const lists =
    'setup: [npm ci]\nverify: [{run: t, contains: [ok]}]\ntasks: [{id: a, run: x, files: [src], lock: [db], verify: [u]}]';
  expect(read(one)).toEqual(read(lists));
  expect(read(one)).toMatchObject({ setup: ['npm ci'], verify: [{ contains: ['ok'] }], tasks: [{ files: ['src'] }] });
});

test.each([
  ['90s', 90],
  ['15m', 900],
  ['2h', 7200],
  ['1.5h', 5400],
  ['45', 45],
])('the duration %s is %d seconds', (typed, seconds) => {
  expect(read(`timeout: ${typed}\ntasks: {id: a, run: x}`).tasks[0].timeout).toBe(seconds);
});

test("a task's own value comes before the plan's, and that before the default", () => {
  const tasks = 'tasks: [{id: a, prompt: p}, {id: b, run: x}, {id: c, run: x, attempts: 7}]';
  const attempts = (text) => read(text).tasks.map((task) => task.attempts);
  expect(attempts(tasks)).toEqual([3, 1, 7]);
  expect(attempts(`attempts: 2\n${tasks}`)).toEqual([2, 2, 7]);
  expect(read(tasks)).toMatchObject({ name: 'work', jobs: 4 });
  expect(read(tasks).tasks[0]).toMatchObject({ timeout: 3600, idle: 600, infraRetries: 8, allowEmpty: false });
});

test("a title is the prompt's first line, else the id", () => {
  const text = 'tasks: [{id: a, prompt: "One\\nTwo"}, {id: b, promptFile: b.md}, {id: c, run: x}]';
  const { tasks } = read(text, { 'b.md': '# Heading\r\nBody\r\n' });
  expect(tasks.map(({ title }) => title)).toEqual(['One', 'Heading', 'c']);
  expect(tasks[1].prompt).toBe('# Heading\nBody\n');
});

test('anchors, merges, empty keys and other line ends mean what they seem to', () => {
  const text = 'tasks:\n- &a\n  id: a\n  run: |\n    x\n    y\n  needs:\n- <<: *a\n  id: b\n';
  expect(read(text).tasks).toMatchObject(['a', 'b'].map((id) => ({ id, run: 'x\ny\n', needs: [] })));
  for (const end of ['\r\n', '\r']) expect(read(text.replaceAll('\n', end))).toEqual(read(text));
});

test('a plan printed as JSON reads back the same', () => {
  const plan = read(`
    agent: mine
    agents: {mine: {command: ./agent}}
    verify: [npm test, {run: lint, exit: 1, timeout: 2m}]
    tasks: [{id: 1.10, prompt: Do it., idle: 0.5}, {id: b, run: true, needs: 1.10, allowEmpty: true}]`);
  expect(read(JSON.stringify(asWritten(plan), null, '\t'))).toEqual(plan);
});
