import { describe, expect, test } from '@jest/globals';
import { imported, lines } from './lists.js';

describe('a checklist', () => {
  const clean = lines(
    '- [ ] Add a café menu',
    '  - Prices include tax',
    '  - [x] Choose a font',
    '  - [ ] Print it',
    '- [x] Open the shop',
    '- [ ] 1.1 Take orders',
    '- [ ] 1.10 Take payment',
  );

  test('becomes a chain of its open items, each with its details', () => {
    const list = imported({ 'TODO.md': clean });
    expect(list).toMatchObject({ format: 'checklist', finished: 1, notices: [] });
    expect(list.edges).toEqual(['add-a-café-menu', '1.1 < add-a-café-menu', '1.10 < 1.1']);
    expect(list.checked.tasks.map(({ id, prompt }) => [id, prompt])).toEqual([
      ['add-a-café-menu', 'Add a café menu\n\n- Prices include tax\n- Print it'],
      ['1.1', '1.1 Take orders'],
      ['1.10', '1.10 Take payment'],
    ]);
  });

  test.each([
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['CR', (text) => text.replaceAll('\n', '\r')],
    ['a byte order mark', (text) => `\ufeff${text}`],
    ['tabs', (text) => text.replace(/^ {2}/gm, '\t').replaceAll('- ', '-\t')],
    ['stars', (text) => text.replaceAll('- ', '* ')],
    ['numbered bullets', (text) => text.replaceAll('- [', '2. [')],
    ['capital ticks', (text) => text.replaceAll('[x]', '[X]')],
    ['empty brackets', (text) => text.replaceAll('[ ]', '[]')],
    ['no-break spaces', (text) => text.replaceAll(' ', '\u00a0')],
    ['decomposed accents', (text) => text.normalize('NFD')],
    ['a title and blank lines on top', (text) => `\n\n# Things to do\n\n${text}`],
    ['a line of text on top', (text) => `Things to do\n${text}`],
    ['rules around it', (text) => `---\n${text}---\n`],
    ['trailing spaces', (text) => text.replaceAll('\n', '  \n')],
    ['everything indented', (text) => text.replace(/^(?=.)/gm, '    ')],
    ['an HTML tag around it', (text) => `<details>\n${text}\n</details>\n`],
  ])('saved with %s gives the same tasks', (_, saved) => {
    expect(imported({ 'TODO.md': saved(clean) }).tasks).toEqual(imported({ 'TODO.md': clean }).tasks);
  });

  test.each([
    ['- **[ ] Bold task**', 'Bold task'],
    ['- **[ ]** Bold box', 'Bold box'],
    ['_[ ] Slanted snake_case_', 'Slanted snake_case'],
    ['- [ ]: Colon', 'Colon'],
    ['- [ ][P] Tagged', 'Tagged'],
    ['- [ ](P) Tagged', 'Tagged'],
    ['- [ ][Docs](http://a)', '[Docs](http://a)'],
    ['- \\[ \\] Escaped', 'Escaped'],
    ['a) [ ] Lettered', 'Lettered'],
    ['☐ Drawn', 'Drawn'],
    ['- Trailing [ ]', 'Trailing [ ]'],
    ['- A longer thing to do [ ] soon', 'A longer thing to do [ ] soon'],
    ['- Ann, due 3rd: [ ] Write the page', 'Ann, due 3rd: [ ] Write the page'],
    ['| done | task |\n|---|---|\n| [x] | Old |\n| [ ] | Table task |', 'Table task'],
    ['| 3 | Half done | Ann | [x] | [ ] |', 'Half done | Ann'],
  ])('takes %j for a task', (line, title) => {
    expect(imported({ 'TODO.md': line })).toMatchObject({ tasks: [{ title }], notices: [] });
  });

  test('names the lines whose box it does not take for a task', () => {
    const list = imported({ 'TODO.md': lines('- `[ ]` is open', '- [ ] Real', '', 'Also: [ ] this', '[x]: http://a') });
    expect(list).toMatchObject({ edges: ['real'], finished: 0, notices: [expect.stringContaining('line 1, 4')] });
  });

  test.each([
    [['2.5 GB uploads must work'], ['2-5-gb-uploads-must']],
    [
      ['2.0 release notes', 'T5 tuning'],
      ['2-0-release-notes', 't5-tuning'],
    ],
    [
      ['3.11 support', '3.12 support'],
      ['3.11', '3.12'],
    ],
  ])('keeps a number that may not be an id in the title: %j', (titles, ids) => {
    const { tasks } = imported({ 'TODO.md': lines(...titles.map((title) => `- [ ] ${title}`)) });
    expect(tasks).toMatchObject(titles.map((title, index) => ({ id: ids[index], title, prompt: title })));
  });

  test('does not take a quantity for the id of a step of its section', () => {
    const list = imported({ 'TODO.md': lines('## 2. Uploads', '- [ ] 2.5 GB must work') }, { from: 'checklist' });
    expect(list.tasks).toMatchObject([{ title: '2.5 GB must work' }]);
  });

  test('keeps its ids when an item is ticked', () => {
    const ids = (text) => imported({ 'TODO.md': text }).tasks.map(({ id }) => id);
    expect(ids('- [ ] Tidy up\n- [ ] Tidy up\n')).toEqual(['tidy-up', 'tidy-up-2']);
    expect(ids('- [x] Tidy up\n- [ ] Tidy up\n')).toEqual(['tidy-up-2']);
  });

  test('may have boxes in its headings, and links that look like boxes', () => {
    const list = imported({
      'TODO.md': lines('## [ ] Cart', 'Keep lines.', '- [x](http://a)', '## [x] Shop', 'Gone.'),
    });
    expect(list.tasks).toMatchObject([{ id: 'cart', prompt: 'Cart\nKeep lines.\n- [x](http://a)' }]);
  });

  test('says that boxes in code and comments are not tasks, however long the code is', () => {
    const sample = Array(300).fill('- sample');
    const list = imported({
      'a.md': lines('- [ ] Real', '```', ...sample, '- [ ] No', '```', '<!--', '- [ ] No', '-->'),
    });
    expect(list.edges).toEqual(['real']);
    expect(list.notices).toEqual([expect.stringContaining('line 303, 306')]);
  });

  test.each([
    [lines('- [ ] One', '', '```sh', 'ls', '- [ ] Two'), /a.md:3: this code fence is never closed/],
    ['- One\n- Two\n', /a.md: it has no check box/],
    [`${'> '.repeat(65)}- [ ] One`, /a.md:1: nested deeper than the limit of 64/],
    ['- [ ] a\n'.repeat(100_001), /100001 items are more than the limit of 100000/],
  ])('that cannot be read whole is refused with the cause (%#)', (text, message) => {
    expect(() => imported({ 'a.md': text }, { from: 'markdown' })).toThrow(message);
  });
});

describe('spec-kit', () => {
  test('gives one task for each phase with work left, and points to the documents beside it', () => {
    const list = imported({
      'specs/001-cart/tasks.md': lines(
        ...['---', 'description: Cart', '---', '# Tasks', '- [P] tasks = different files'],
        ...['## Phase 1: Setup', '- [X] T001 Make folders'],
        ...['## Phase 2: Cart 🎯', '**Goal**: lines are kept', '### Tests', '- [x] T002 [P] Test adding'],
        ...['- [ ] T003 [P] [US1] Test removing', '  - **Files**: `cart.test.ts`', '', '**Checkpoint**: it works'],
        ...['```bash', '# Phase 9', '```', '## Phase N: Polish', '- [ ] T-004 Write docs (DEFERRED)'],
        ...['## Dependencies', 'Phase 2 comes first.'],
      ),
      'specs/001-cart/spec.md': 'Why',
    });
    expect(list).toMatchObject({ format: 'spec-kit', name: '001-cart', notices: [expect.stringContaining('T-004')] });
    expect(list.edges).toEqual(['phase-2', 'phase-N < phase-2']);
    expect(list.task('phase-2').prompt).toMatch(/Goal.*- T003 \[P\] \[US1\] Test removing\n {2}- \*\*Files.*it works/s);
    expect(list.text).not.toMatch(/Test adding|Make folders|comes first/);
    expect(list.context).toContain('specs/001-cart/spec.md');
  });

  test('moves a phase behind a later one that it depends on, and ignores ids in parentheses', () => {
    const list = imported({
      'tasks.md': lines(
        ...['## Phase 1', '- [ ] T001 A', '  - **Depends on**: T002 (beside T003), T009'],
        ...['## Phase 2', '- [ ] T002 B', '## Phase 3', '- [ ] T003 C'],
      ),
    });
    expect(list.edges).toEqual(['phase-2', 'phase-1 < phase-2', 'phase-3 < phase-1']);
    expect(list.notices).toEqual([expect.stringContaining('"T009"')]);
  });
});

test('OpenSpec gives one task for each section, with wrapped lines and unnumbered boxes', () => {
  const list = imported({
    'tasks.md': lines(
      ...['## 1. Model', '- [x] 1.1 Add fields', '      and more', '* [ ] 1.2 Check each', '      field'],
      ...['  - [ ] Even dates', '## 2. Verification', '- [ ] 2.1 Run the tests', '## Later', '- [ ] Archive'],
    ),
  });
  expect(list.format).toBe('openspec');
  expect(list.edges).toEqual(['1', '2 < 1', 'later < 2']);
  expect(list.task('1').prompt).toContain('1. Model\n\n- 1.2 Check each\n  field\n  - Even dates');
  expect(list.tasks.map(({ allowEmpty }) => allowEmpty)).toEqual([undefined, true, undefined]);
});

describe('Kiro', () => {
  test('takes children from their numbers, and keeps an open child of a ticked parent', () => {
    const list = imported({
      'tasks.md': lines(
        ...['- [x] 2. Server', '- [x] 2.1 Routes', '- [ ]* 2.2 Property tests', '- [-] 3. Client', '- [x] 3.1 Layout'],
        ...['- [ ] 3.2 Forms', '  - _Requirements: 4.1_', '- [ ] 4. Styles', '  - [x] 4.1 Colours'],
      ),
    });
    expect(list).toMatchObject({
      format: 'kiro',
      finished: 1,
      notices: [expect.stringMatching(/optional.*: 2.2, 4\./)],
    });
    expect(list.edges).toEqual(['2.2', '3 < 2.2', '4 < 3']);
    expect(list.task('3').prompt).toBe('Client\n\n- 3.2 Forms\n  - _Requirements: 4.1_');
    expect(list.tasks.map(({ allowEmpty }) => allowEmpty)).toEqual([undefined, undefined, undefined]);
  });

  const withWaves = (...waves) =>
    imported({
      'tasks.md': lines(
        ...['- [ ] 1. Server', '  - Use Express', '  - [ ] 1.1 Routes', '  - [ ] 1.2 Auth', '- [ ] 2. Client'],
        ...['  - [ ] 2.1 Layout', '- [ ] 3. Checkpoint', '## Task Dependency Graph', '```json'],
        ...[JSON.stringify({ waves: waves.map((tasks, id) => ({ id, tasks })) }), '```'],
      ),
    });

  test('keeps whole tasks when their order satisfies the waves', () => {
    expect(withWaves(['1.1'], ['1.2', '2.1']).edges).toEqual(['1', '2 < 1', '3 < 2']);
  });

  test('splits tasks whose children the waves interleave', () => {
    const list = withWaves(['1.1', '2.1'], ['1.2']);
    expect(list.edges).toEqual(['1.1', '2.1', '1.2 < 1.1 < 2.1', '3 < 1.2']);
    expect(list.task('1.2').prompt).toBe('Auth\n\nThis is part of: Server\n\n- Use Express');
  });

  test('loses neither of two parents that share a number', () => {
    const waves = ['```json', '{"waves": [{"tasks": ["2.1"]}, {"tasks": ["1"]}]}', '```'];
    const list = imported({
      'tasks.md': lines('- [ ] 2. Old', '- [ ] 1. One', '- [ ] 2. New', '- [ ] 2.1 Step', ...waves),
    });
    expect(list.task('2.1').prompt).toMatch(/Old.*New/s);
  });

  test('follows an edge to a later task', () => {
    const text = lines('- [ ] 1. (P) Client', '  - _Depends: 2.1_', '- [ ] 2. Server', '- [ ] 2.1 Routes');
    expect(imported({ 'tasks.md': text }).edges).toEqual(['2', '1 < 2']);
  });
});
