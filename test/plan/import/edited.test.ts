import { expect, test } from '@jest/globals';
import { imported, lines } from './lists.js';

const file = (head, ...body) => lines('---', ...head, '---', ...body);

test('a gsd-path task that was edited by hand keeps its title, edges, words and checks', () => {
  const list = imported(
    {
      '.project/tasks/T1.md': file(['id: T1', 'wave: 1']),
      '.project/tasks/T2.md': file(['id: T2', 'wave: 1']),
      '.project/tasks/T3.md': file(
        ['id: T3', 'title: Fix bug #12  # short', 'wave: 1', 'deps: T1, T2'],
        ...['<!-- Fill in --> Orders are paged. <!-- how? -->', '## Verify:', '```bash', 'make api', '```'],
      ),
      '.project/plan/PLAN.md': '- **Project verify**: `make all` <!-- run by `ship` -->',
    },
    { path: '.project/tasks' },
  );
  expect(list.task('T3')).toMatchObject({ title: 'Fix bug #12', needs: ['T1', 'T2'], verify: ['make api'] });
  expect(list.task('T3').prompt).toContain('Orders are paged.');
  expect(list.verify).toEqual([{ run: 'make all', at: 'end' }]);
});

test.each(['[task-1,\n  task-2]', '\n  [\n    task-1, # first\n    task-2,\n  ]', '[\n  "task-1",\n  "task-2"\n]'])(
  'a Backlog.md task keeps the @ in its title, and the edges %j',
  (edges) => {
    const task = (id, ...more) => [`backlog/tasks/${id}.md`, file([`id: ${id}`, 'status: To Do', ...more])];
    const last = task('task-3', "title: 'Bump: @types/node'", 'assignee: @ann', `dependencies: ${edges}`);
    const tree = Object.fromEntries([task('task-1', 'title: One'), task('task-2', 'title: Two'), last]);
    const list = imported(tree, { path: 'backlog/tasks' });
    expect(list.task('task-3')).toMatchObject({ title: 'Bump: @types/node', needs: ['task-1', 'task-2'] });
    expect(list.notices).toEqual([]);
  },
);

test("Kiro's waves are read wherever their key stands", () => {
  const graph = JSON.stringify({ version: 1, waves: [{ tasks: ['2'] }, { tasks: ['1'] }] });
  const list = imported({ 'tasks.md': lines('- [ ] 1. One', '- [ ] 2. Two', '```json', graph, '```') });
  expect(list.edges).toEqual(['2', '1 < 2']);
});

test('Task Master keeps acceptance criteria, and names a cancelled subtask', () => {
  const subtasks = [
    { title: 'Sign', acceptanceCriteria: 'It is fast' },
    { title: 'Old way', status: 'cancelled' },
  ];
  const tasks = [{ id: 1, title: 'Tokens', status: 'Deferred', acceptanceCriteria: 'They expire', subtasks }];
  const list = imported({ 'tasks.json': { tasks } });
  expect(list.task('1').prompt).toMatch(/They expire.*It is fast/s);
  expect(list.notices).toEqual([expect.stringContaining('1 is deferred'), 'Left out as cancelled: 1.2.']);
});

test("a devlyn loop may have backticks in its JSON, a folded title, and the queue's ids as edges", () => {
  const meta = { note: 'See `x`', loop_id: 'cart', tasks: [{ id: 'a' }, { id: 'b', depends_on: ['cart.a'] }] };
  const list = imported({
    'cart/meta.md': lines('```json', JSON.stringify(meta), '```'),
    'cart/b/spec.md': file(['title: >-', '  Wire it', '  together'], 'All'),
  });
  expect(list.task('b')).toMatchObject({ title: 'Wire it together', needs: ['a'] });
});

test("a devlyn loop's constraints are found under a heading with no-break spaces", () => {
  const meta = JSON.stringify({ loop_id: 'cart', tasks: [{ id: 'a' }] });
  const list = imported({ 'meta.md': lines('```json', meta, '```', '##\u00a0Constraints', 'Stay small.') });
  expect(list.task('a').prompt).toContain('Stay small.');
});
