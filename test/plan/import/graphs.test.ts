import { describe, expect, test } from '@jest/globals';
import { searchForLists } from '../../../dist/plan/import/search.js';
import { filesOf, imported, lines } from './lists.js';

const saying = (...texts) => texts.map((text) => expect.stringContaining(text));

describe('Task Master', () => {
  const task = (id, status, dependencies = [], more = {}) => ({
    id,
    title: `Task ${id}`,
    status,
    dependencies,
    ...more,
  });

  test('keeps edges to open tasks, and names what it leaves out', () => {
    const subtasks = [task(1, 'done'), task(2, 'pending', [1, '6.1'], { details: 'Use a queue.' })];
    const tasks = [
      ...[task(1, 'done'), task(2, 'cancelled'), task('3', 'deferred', [1, 2, 99])],
      task(4, 'in-progress', [3], { testStrategy: 'Load it.', subtasks }),
      ...[task(5, 'pending'), task(6, 'done', [], { subtasks: [task(1, 'pending')] })],
    ];
    const list = imported({ 'tasks/tasks.json': { tasks } });
    expect(list.edges).toEqual(['3', '4 < 3 < 6', '5', '6']);
    expect(list.task('4').prompt).toMatch(/Load it.*4\.2 Task 2\n\nUse a queue/s);
    expect(list.task('4').prompt).not.toContain('Task 1');
    expect(list.notices).toEqual(saying('3 is deferred', '6 is marked as done', 'cancelled: 2', '"99"'));
  });

  test('tells the number 1.10 from 1.1', () => {
    const text = '{"tasks":[{"id":1.1,"title":"a \\" 2"},{"id":1.10,"title":"b","dependencies":[1.1]}]}';
    expect(imported({ 'tasks.json': text }).tasks).toMatchObject([{ title: 'a " 2' }, { id: '1.10', needs: ['1.1'] }]);
  });

  test('reads the active tag or the one asked for, and names the others', () => {
    const tree = {
      '.taskmaster/tasks/tasks.json': { master: { tasks: [task(1, 'pending')] }, ui: { tasks: [task(7, 'review')] } },
      '.taskmaster/state.json': { currentTag: 'ui' },
    };
    expect(imported(tree)).toMatchObject({ edges: ['7'], name: 'ui', notices: saying('--tag master') });
    expect(imported(tree, { tag: 'master' }).edges).toEqual(['1']);
    expect(() => imported(tree, { tag: 'api' })).toThrow('There is no tag "api"');
  });

  test('breaks a cycle and renames a repeated id, and says so', () => {
    const list = imported({ 'tasks.json': { tasks: [task(1, '', [2]), task(2, '', [1]), task(3, ''), task(3, '')] } });
    expect(list.edges).toEqual(['1 < 2', '2', '3', '3-2']);
    expect(list.notices).toEqual(saying('became 3-2', 'closes a cycle'));
  });

  test('that is broken is refused with the place', () => {
    expect(() => imported({ 't.json': '{"tasks": [{"id": 1,\n"title": "a",}]}' })).toThrow(/t.json:2: not valid JSON/);
    expect(() => imported({ 't.json': { tasks: [task(1, ''), { id: 2 }] } })).toThrow('tasks[1].title');
  });
});

describe('Ralph', () => {
  const story = (id, priority, more) => ({ id, title: `Story ${id}`, priority, passes: false, ...more });

  test('runs by priority, and then in the order of the file', () => {
    const userStories = [
      story('c', 10, { acceptanceCriteria: ['Typecheck passes'], notes: 'Mind the cache.' }),
      ...[story('b', 2), story('done', 1, { passes: true }), story('a', 2)],
    ];
    const list = imported({ 'prd.json': { description: 'A shop', userStories } });
    expect(list).toMatchObject({ edges: ['b', 'a < b', 'c < a'], context: 'A shop', finished: 1 });
    expect(list.task('c').prompt).toMatch(/- Typecheck passes.*Mind the cache/s);
  });

  test('follows dependsOn where it is given', () => {
    const userStories = [story('a', 1, { dependsOn: ['c'] }), story('b', 2, { dependsOn: [] }), story('c', 3)];
    expect(imported({ 'prd.json': { userStories } }).edges).toEqual(['a < c', 'b', 'c']);
  });
});

describe('Backlog.md', () => {
  const file = (id, status, ...more) => lines('---', `id: ${id}`, `status: ${status}`, ...more, '---');
  const read = (tree) => imported(tree, { path: 'backlog/tasks' });

  test('follows edges across prefixes and into completed work', () => {
    const list = read({
      'backlog/tasks/back-10 - b.md':
        file(
          'BACK-10',
          'To Do',
          'title: >-',
          '  A long',
          '  title',
          'assignee: [@ann]',
          'dependencies: [task-9, task-1, task-2, task-77]',
        ) + lines('## Acceptance Criteria', '<!-- AC:BEGIN -->', '- [x] #1 It adds', '<!-- AC:END -->'),
      'backlog/tasks/ui/back-9 - a.md': file('BACK-9', 'In-Progress', 'title: Fix: the cart', 'dependencies: []'),
      'backlog/tasks/back-2 - c.md': file('BACK-2', 'Completed', 'title: Old'),
      'backlog/completed/back-1 - d.md': file('BACK-1', 'Done', 'title: Older'),
    });
    expect(list).toMatchObject({ edges: ['BACK-9', 'BACK-10 < BACK-9'], notices: saying('"task-77"') });
    expect(list.checked.tasks.map(({ prompt }) => prompt)).toEqual([
      'Fix: the cart',
      'A long title\n\n## Acceptance Criteria\n- [x] #1 It adds',
    ]);
  });

  test("knows a project's own word for done, and keeps the open child of a finished parent", () => {
    const list = read({
      'backlog/config.yml': 'statuses: ["À faire", "Terminé"]',
      'backlog/tasks/1.md': file('task-1', 'Terminé', 'title: Parent'),
      'backlog/tasks/2.md': file('task-1.10', 'À faire', 'title: Tenth', 'dependencies:', '  - 1.1'),
      'backlog/tasks/3.md': file('task-1.1', 'À faire', 'title: First'),
    });
    expect(list.edges).toEqual(['task-1.1', 'task-1.10 < task-1.1']);
  });
});

describe('gsd-path', () => {
  const file = (id, wave, deps, script = 'make', status = 'pending') =>
    lines('---', `id: ${id}`, 'title: Fix: it  # a remark', `wave: ${wave}`, `deps: ${deps}`, `status: ${status}`) +
    lines('files:  # what it owns', '  - "src/"', '---', '## Context', 'Why.', '## Verify', '```bash', script, '```') +
    lines('Heavy: no', '## Log', '- created');

  test('carries over waves, files and checks', () => {
    const list = imported(
      {
        '.project/tasks/T001-a.md': file('T001', 1, '[]', 'make', 'done'),
        '.project/tasks/T002-b.md': file('T002', 2, '["T001", T003]', '! grep TODO a'),
        '.project/tasks/T003-c.md': file('T003', 3, '[]', '[[ -e a ]] || true'),
        '.project/tasks/T004-fix-wave-1-cycle-1.md': file('T004', 4, '[]'),
        '.project/plan/PLAN.md': 'Project verify: `make all`',
      },
      { path: '.project/plan/PLAN.md' },
    );
    expect(list.checked.tasks).toMatchObject([
      { id: 'T002', title: 'Fix: it', needs: ['T003'], wave: 2, files: ['src'], verify: [{ run: '! grep TODO a' }] },
      { id: 'T003', wave: 2, verify: [{ run: "bash -c '[[ -e a ]] || true'" }], prompt: 'Fix: it\n\n## Context\nWhy.' },
      { id: 'T004', wave: 1 },
    ]);
    expect(list.verify).toEqual([{ run: 'make all', at: 'end' }]);
    expect(list.notices).toEqual(saying('T003 ends in "|| true"', 'T003 moves from wave 3 to wave 2'));
  });

  test('refuses a repeated key', () => {
    expect(() => imported({ 'T001.md': file('T001', '1\nwave: 2', '[]') })).toThrow('"wave" is given twice');
  });
});

describe('forge', () => {
  const row = (...cells) => cells.join('\t');

  test('reads prompts and statuses, and keeps tasks with overlapping files apart', () => {
    const list = imported({
      'plan/tasks.tsv': lines(
        '# id deps difficulty files dwarf qa title',
        row('old', '-', 'low', 'src', '-', '-', 'Old'),
        row('api', 'old', 'high', 'src/api', 'opus', '', 'Add a, b | c'),
        row('ui', '-', 'low', '"src/api/ui.ts,ui.css"', '-', 'UNASSIGNED', 'Page'),
        row('gen', 'api,ui', 'low', '-', 'script', '-', 'Generate'),
      ),
      'plan/verify_cmd': 'make test\n',
      'plan/tasks/old/status': 'MERGED\n',
      'plan/tasks/api/status': 'PASS\n',
      'plan/tasks/api/approach.md': 'How.',
      'plan/tasks/api/prompt.md': 'What.',
      'plan/tasks/gen/run': '#!/bin/sh',
    });
    expect(list.checked.tasks).toMatchObject([
      { id: 'api', needs: [], lock: ['src/api'], prompt: 'Add a, b | c\n\nHow.\n\nWhat.' },
      { id: 'ui', files: ['src/api/ui.ts', 'ui.css'], lock: ['src/api'], prompt: 'Page' },
      { id: 'gen', needs: ['api', 'ui'], run: 'plan/tasks/gen/run' },
    ]);
    expect(list).toMatchObject({ verify: ['make test'], notices: expect.arrayContaining(saying('prompt.md for ui,')) });
  });

  test('refuses a row whose tabs became spaces', () => {
    const text = lines('# id deps difficulty files dwarf qa title', 'a - low - - - Title');
    expect(() => imported({ 'tasks.tsv': text })).toThrow(/tasks.tsv:2: .*7 columns/);
  });
});

test('devlyn keeps all that a check expects, and the constraints of the loop', () => {
  const tasks = [{ id: 'a' }, { id: 'b', depends_on: ['a'] }, { id: 'c', depends_on: ['a', 'b'] }];
  const manifest = JSON.stringify({ schema_version: 1, loop_id: 'shop', tasks }, null, 2);
  const list = imported({
    'docs/specs/shop/queue.md': lines('- [x] shop.a [A](a/spec.md)', '- [F] shop.b [B](b/spec.md) timed out'),
    'docs/specs/shop/meta.md': lines(
      '```json',
      manifest,
      '```',
      '## Constraints and exclusions',
      'No CSS.',
      '## Other',
    ),
    'docs/specs/shop/b/spec.md': lines('---', 'title: "Add a cart"', '---', 'Keep lines.'),
    'docs/specs/shop/b/spec.expected.json': {
      verification_commands: [
        {
          argv: ['node', 'a b.js'],
          exit_code: 2,
          timeout_sec: 30,
          stdout_contains: ['usage'],
          stdout_not_contains: ['at '],
        },
        { cmd: 'npm test', exit_code: 0 },
      ],
      ...{ required_files: ['cart.js'], forbidden_files: ['cart.bak'], max_deps_added: 0 },
    },
  });
  expect(list).toMatchObject({ format: 'devlyn', name: 'shop', edges: ['b', 'c < b'] });
  expect(list.task('b')).toMatchObject({
    title: 'Add a cart',
    prompt: 'Keep lines.\n\n## Constraints and exclusions\nNo CSS.',
    verify: [{ run: "node 'a b.js'", exit: 2, timeout: 30, contains: ['usage'], notContains: ['at '] }, 'npm test'],
    ...{ requires: ['cart.js'], forbids: ['cart.bak'], maxNewDependencies: 0 },
  });
  expect(list.notices).toEqual(expect.arrayContaining(saying('b failed', 'c has no spec.md')));
});

test('a search finds the live lists, and no template, archive or dependency', () => {
  const box = '- [ ] T001 Work';
  const files = filesOf({
    ...{ 'TODO.md': '- [ ] Work', 'specs/001/tasks.md': box, '.kiro/specs/a/tasks.md': '- [ ] 1. Work' },
    'backlog/tasks/task-1 - a.md': lines('---', 'id: task-1', 'title: a', 'status: To Do', '---'),
    ...{
      '.specify/templates/tasks.md': box,
      'openspec/changes/archive/a/tasks.md': box,
      'node_modules/a/tasks.md': box,
    },
    ...{
      'tasks.json': { tasks: [{ label: 'build' }] },
      'docs/tasks.md': 'Prose.',
      'sub/.git': '',
      'sub/tasks.md': box,
    },
  });
  expect(searchForLists(files, '/repo').map(({ source, format }) => [files.shown(source.path), format.name])).toEqual([
    ['TODO.md', 'checklist'],
    ['backlog/tasks', 'backlog-md'],
    ['specs/001/tasks.md', 'spec-kit'],
    ['.kiro/specs/a/tasks.md', 'kiro'],
  ]);
});

test('a Ralph story with no number for a priority comes last', () => {
  const priorities = { none: null, blank: '', word: 'high', second: 'P2', first: 1 };
  const userStories = Object.entries(priorities).map(([id, priority]) => ({ id, title: id, priority }));
  const list = imported({ 'prd.json': { userStories } });
  expect(list.tasks.map(({ id }) => id)).toEqual(['first', 'second', 'none', 'blank', 'word']);
  expect(list.notices).toEqual([expect.stringContaining('word (high)')]);
});
