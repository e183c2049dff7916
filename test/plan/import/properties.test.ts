import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatNames } from '../../../dist/plan/import/index.js';
import { Refusal } from '../../../dist/plan/refusal.js';
import { imported } from './lists.js';

const settings = { seed: 8, numRuns: Number(process.env.ASHORE_PROPERTY_RUNS ?? 40) };
const oneOf = (...values) => fc.constantFrom(...values);
const some = (item) => fc.array(item, { minLength: 1, maxLength: 12 });
const wordsOf = ({ checked }) => checked.tasks.map(({ title, prompt }) => `${title}\n${prompt}`).join('\n');
const label = oneOf('', '1. ', '2. ', '1.1 ', '1.10 ', '2.1 ', '2.1.1 ', 'T001 ', 'T002 [P] ', '**3.** ');
const shape = oneOf(
  (bullet, box, text) => `${bullet}${box} ${text}`,
  (bullet, box, text) => `${bullet}**${box} ${text}**`,
  (bullet, box, text) => `${bullet}**${box}** ${text}`,
  (bullet, box, text) => `${bullet}${box}: ${text}`,
  (bullet, box, text) => `${bullet}${box}[P] ${text}`,
  (_, box, text) => `| ${box} | ${text} |`,
  (_, box, text) => `| ${text} | Ann | ${box} |`,
);
/** A quantity is part of what an item asks. */
const wordsAt = (at) => `${at % 3 === 0 ? '2.5 GB ' : ''}item${at}.`;

test('every open box is in some task, and no ticked one is, however the list is laid out', () => {
  const box = fc.tuple(
    oneOf('', '  ', '\t', '      ', '> '),
    oneOf('- ', '* ', '7. ', '', '### '),
    oneOf(...' -xX'),
    label,
    shape,
  );
  const waves = '```json\n{"waves":[{"tasks":["2.1","1.10"]},{"tasks":["1.1","2.1.1","1"]}]}\n```';
  const other = oneOf(
    '',
    '# Title',
    '## Phase 1',
    '## 2. Part',
    '### More',
    'Prose',
    '  - detail',
    '---',
    '<div>',
    '  _Depends: 2_',
    waves,
  );
  const line = fc.oneof({ arbitrary: box, weight: 2 }, other);
  fc.assert(
    fc.property(some(line), box, oneOf('checklist', 'spec-kit', 'openspec', 'kiro'), (rest, last, from) => {
      const all = [...rest, last];
      const text = all.map((each, at) =>
        typeof each === 'string' ? each : each[0] + each[4](each[1], `[${each[2]}]`, each[3] + wordsAt(at)),
      );
      const list = imported({ 'tasks.md': text.join('\n') }, { from });
      // A ticked parent may be named as the whole that an open child is part of.
      const asked = wordsOf(list).replace(/This is part of: .*/g, '');
      for (const [at, each] of all.entries()) {
        if (typeof each === 'string') continue;
        if (/x/i.test(each[2])) expect(asked).not.toContain(`item${at}.`);
        else expect(wordsOf(list)).toContain(wordsAt(at));
      }
    }),
    { ...settings, numRuns: settings.numRuns * 2 },
  );
});

const id = oneOf('1', '2', '01', '1.1', '1.10', 'a b', 'É', '-', '..');
const writers = {
  'task-master': (items) => ({
    list: {
      tasks: items.map(({ needs, isDone, ...item }) => ({
        ...item,
        dependencies: needs,
        status: isDone ? 'done' : 'pending',
      })),
    },
  }),
  ralph: (items) => ({
    list: { userStories: items.map((item) => ({ ...item, dependsOn: item.needs, passes: item.isDone })) },
  }),
  'gsd-path': (items) => Object.fromEntries(items.map((item, at) => [`list/${at}.md`, taskFile(item, 'deps')])),
  'backlog-md': (items) =>
    Object.fromEntries(items.map((item, at) => [`list/${at}.md`, taskFile(item, 'dependencies')])),
};
const taskFile = ({ id, title, needs, isDone, wave }, key) =>
  `---\nid: ${id}\ntitle: ${title}\nwave: ${wave}\n${key}: [${needs}]\nstatus: ${isDone ? 'done' : 'new'}\n---\n`;

test('any graph, with cycles and repeated or unknown ids, gives a valid plan of exactly its open items', () => {
  const item = fc.record({ id, needs: fc.array(id, { maxLength: 3 }), isDone: fc.boolean(), wave: fc.nat(3) });
  fc.assert(
    fc.property(some(item), oneOf(...Object.keys(writers)), (untitled, from) => {
      const items = untitled.map((each, at) => ({ ...each, title: `item${at}` }));
      const { checked } = imported(writers[from](items), { path: 'list', from });
      const titles = (tasks) => tasks.map(({ title }) => title).sort();
      expect(titles(checked.tasks)).toEqual(titles(items.filter(({ isDone }) => !isDone)));
    }),
    settings,
  );
});

test('a damaged list gives a valid plan or a refusal, and never any other error', () => {
  const item = { id: '1', title: 'One', needs: ['2'], wave: 1 };
  const whole = {
    'task-master': JSON.stringify(writers['task-master']([item]).list),
    ralph: JSON.stringify(writers.ralph([item]).list),
    forge: '# id deps difficulty files dwarf qa title\na\tb\tlow\tsrc,a/b\t-\t-\tOne\n',
    devlyn: '```json\n{"loop_id":"a","tasks":[{"id":"b","depends_on":["c"]}]}\n```\n',
  };
  const markdown = `${taskFile(item, 'deps')}## Phase 1\n- [ ] 1. One\n  - [ ] 1.1 Two\n## Verify\n\`\`\`bash\nmake\n\`\`\`\n`;
  const scrap = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    oneOf(...'\n\t\0"[]{}#*:,-`', 'null', '../', '\u2028'),
  );
  const edits = fc.array(fc.tuple(fc.nat(200), fc.nat(4), scrap), { maxLength: 3 });
  fc.assert(
    fc.property(oneOf(...formatNames), edits, (from, changes) => {
      const edit = (text, [at, cut, put]) =>
        text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
      try {
        imported({ list: changes.reduce(edit, whole[from] ?? markdown) }, { from });
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
        expect(error.message).toMatch(/^list(:\d+)?: /);
      }
    }),
    { ...settings, numRuns: settings.numRuns * 3 },
  );
});
