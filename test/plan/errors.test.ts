import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { errorsIn } from './reading.js';

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('every error is given at once, in the order of the file, with its line', () => {
  const text = [
    'verfy: npm test',
    'jobs: many',
    'deliver: post',
    'tasks:',
    '  - id: cart',
    '    run: x',
    '    needs: [checkout]',
    '  - id: checkout',
    '    run: x',
    '    needs:',
    '      - cart',
    '      - crat',
    '  - id: cart',
    '    run: x',
    '    timeout: soon',
    '  - id: a/b',
    '    promptFile: gone.md',
    '    agent: nobody',
    '  - run: x',
  ].join('\n');
  expect(errorsIn(text)).toEqual(
    matching(
      /^plan.yaml:1: unknown key "verfy"; did you mean "verify"/,
      /^plan.yaml:2: jobs must be a whole number/,
      /^plan.yaml:3: deliver must be "branch", "pr", "auto" or "stack"/,
      /^plan.yaml:7: cycle in needs: cart → checkout → cart/,
      /^plan.yaml:12: .*unknown task "crat"; did you mean "cart"/,
      /^plan.yaml:13: duplicate id "cart"/,
      /^plan.yaml:15: .*must be a duration/,
      /^plan.yaml:16: .*only letters, digits/,
      /^plan.yaml:17: gone.md does not exist/,
      /^plan.yaml:18: unknown agent "nobody"/,
      /^plan.yaml:19: .*id is missing/,
    ),
  );
});

test.each([
  ['nothing in it', '# later\n', /:1: the plan is empty/],
  ['a list at the top', '- id: a', /:1: the plan must be a mapping/],
  ['a colon in a command', 'tasks:\n- id: a\n  run: echo a: b', /:3: .*in quotes/],
  ['a command that starts with "!"', 'tasks:\n- id: a\n  run: ! grep TODO', /:3: .*in quotes/],
  ['a glob that starts with "*"', 'tasks:\n- id: a\n  run: x\n  files: *.ts', /:4: .*in quotes/],
  ['a test in brackets', 'tasks:\n- id: a\n  run: x\n  verify: [ -f a ]', /:4: .*in quotes/],
  ['a prompt cut short by "#"', 'tasks:\n- id: a\n  prompt: Fix bug #12 first', /:3: .*"#12".*in quotes/],
  ['a placeholder in braces', 'tasks:\n- id: a\n  prompt: {{ goal }}', /:3: .*in quotes/],
  ['a Markdown fence', '```yaml\ntasks: []\n```', /:1: .*remove any ``` lines/],
  ['a no-break space', 'name:\u00a0shop\ntasks: []', /:1: .*no-break space/],
  ['a fence after a remark', '# Plan\n\n```yaml\nname: shop\ntasks: []\n```\n', /:3: .*remove any ``` lines/],
  ['a fence after prose', 'Here is the plan.\n\n```yaml\nname: shop\ntasks: []\n```\n', /:3: .*remove any ``` lines/],
  ['a fence of tildes', '~~~yaml\ntasks: []\n~~~', /:1: .*plain YAML/],
  ['a no-break space in a task', 'tasks:\n- id: a\n  run:\u00a0x\n  title: A', /:3: .*no-break space/],
  ['a no-break space in its only line', 'tasks:\n- id:\u00a0a', /:2: .*no-break space/],
  ['no-break spaces as an indent', 'tasks:\n- id: a\n  run: x\n\u00a0\u00a0title: A', /:4: .*no-break space/],
  ['a no-break space after a dash', 'tasks: []\nverify:\n  -\u00a0npm test', /:2: .*no-break space/],
  ['a command in backticks', 'tasks:\n- id: a\n  run: `date`', /:3: .*in quotes/],
  ['a command that no system starts', `tasks: []\nsetup: echo ${'é'.repeat(300_000)}`, /:2: .*at most 512 KB/],
  ['a NUL in a key', 'tasks: []\njo\0bs: 1', /:2: .*NUL/],
  ['a tab', 'tasks:\n\t- id: a', /:2: .*indent with spaces/],
  ['a key given twice', 'tasks:\n- id: a\n  run: x\n  run: y', /:4: .*"run".*twice/],
  ['two documents', 'tasks: []\n---\ntasks: []', /:2: .*one document/],
  ['a merge of text', 'tasks:\n- id: a\n  run: x\n  <<: defaults', /:4: .*mapping/],
  ['needs in one word', 'tasks:\n- {id: a, run: x}\n- id: b\n  run: x\n  needs: a, c', /:5: .*\[a, c\]/],
  ['a task that needs itself', 'tasks:\n- {id: a, run: x, needs: a}', /:2: cycle in needs: a → a/],
  ['a fault after an empty item', 'tasks:\n-\n- {id: a, run: x}\n- {id: b}', /:4: .*nothing to do/],
  ['an agent defined in place', 'tasks: []\nagent: { command: ./mine }', /:2: agent must be a name.*under "agents"/],
  ['a prompt and a command', 'tasks:\n- {id: a, run: x, prompt: y}', /:2: .*keep one/],
  ['a path outside', 'tasks:\n- {id: a, run: x, files: ../b}', /:2: .*inside the repository/],
  ['a name that is no ref', 'tasks: []\nname: a..b', /:2: .*cannot name a run/],
  ['a key of other tools', 'tasks:\n- {id: a, run: x, depends_on: []}', /:2: .*did you mean "needs"/],
  ['a key that every object has', 'tasks: []\n__proto__: {jobs: 1}', /:2: unknown key "__proto__"/],
])('a plan with %s is refused with the cause', (_, text, error) => {
  expect(errorsIn(text)[0]).toMatch(error);
});

test('fences and no-break spaces in a prompt are its own text, and are not blamed for another fault', () => {
  const text = 'tasks:\n- id: a\n  title: Note:\u00a0this\n  run: x\n';
  expect(errorsIn(text)).toEqual([]);
  const block = 'tasks:\n- id: a\n  prompt: |\n    ```\n    a:\u00a0b\n    ```\n  title: a: b';
  expect(errorsIn(block)).toEqual(matching(/:7: .*in quotes/));
});

test.each([
  ['colour', undefined],
  ['cwd', undefined],
  ['lnik', 'link'],
  ['infra_retries', 'infraRetries'],
  ['maxAttempts', 'attempts'],
  ['checks', 'verify'],
])('for the unknown key %s, the suggestion is %s', (key, meant) => {
  const suggestion = meant ? `; did you mean "${meant}"?` : '';
  expect(errorsIn(`tasks: []\n${key}: x`)).toEqual([`plan.yaml:2: unknown key "${key}"${suggestion}`]);
});

test('a task or an agent with no near name gets no suggestion', () => {
  expect(errorsIn('tasks:\n- {id: cart, prompt: x, agent: nobody, needs: search}')).toEqual([
    'plan.yaml:2: unknown agent "nobody"; define it under "agents"',
    'plan.yaml:2: task "cart" needs unknown task "search"',
  ]);
});

test('an agent has only one of acp, command and use', () => {
  const agents =
    'agents:\n  a: { acp: x, command: y }\n  b: { acp: x, use: claude }\n  c: { acp: x, model: m, effort: low }';
  expect(errorsIn(`${agents}\ntasks: []`)).toEqual([
    'plan.yaml:2: the agent "a" has a command, so it cannot have acp',
    'plan.yaml:3: the agent "b" has "acp", so it cannot have "use"; keep one of them',
  ]);
});

function expectPlanOrErrors(text) {
  const lines = text.split('\n').length;
  for (const error of errorsIn(text)) {
    expect(Number(/^plan\.yaml:([1-9]\d*): \S/.exec(error)?.[1])).toBeLessThanOrEqual(lines);
    expect(error).not.toMatch(/undefined|\[object|Invalid input/);
  }
}

const sample = `agent: mine
agents: {mine: {command: ./agent}}
verify:
  - &check {run: npm test, contains: [ok], timeout: 5m}
tasks:
  - id: a
    prompt: |
      Do it.
    verify: *check
  - {id: b, run: "true", needs: [a], files: src/**}
`;

test('a plan with slips of the hand is read or refused by line, and never throws', () => {
  const typed = fc.constantFrom(
    ...':-[]{},&*!|>\'"#?%@\\\t\n\0 é',
    '',
    '<<: ',
    '---\n',
    '*check',
    '!!set ',
    '!!binary ',
  );
  const slip = fc.tuple(fc.nat(sample.length), fc.nat(6), typed);
  const slipped = (text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut);
  fc.assert(
    fc.property(fc.array(slip, { minLength: 1, maxLength: 3 }), (slips) =>
      expectPlanOrErrors(slips.reduce(slipped, sample)),
    ),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 300) },
  );
});

test('any value under any key is read or refused by line, and never throws', () => {
  const key = fc.constantFrom(
    ...'id run prompt promptFile needs verify agent agents command timeout requirements covers files'.split(' '),
    ...'generated forbidPatterns attempts allowEmpty name at exit review budget << constructor __proto__'.split(' '),
  );
  const { mapping } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('a', '', ' ', '(', '1e999', '9 eons', -1, 2, 0.5, true, null),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('mapping'),
    ),
    mapping: fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  }));
  fc.assert(
    fc.property(mapping, mapping, (top, task) =>
      expectPlanOrErrors(stringify({ ...top, tasks: { id: 'a', ...task } })),
    ),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 300) },
  );
});
