import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { createMachine } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import { outlineOf } from '../../cli/charts/outline.js';
import { wordsFor } from '../../cli/charts/words.js';
import { reportSchema } from '../../engine/read/report-schema.js';
import { machines } from '../../machines/catalogue.js';
import { taskMachine } from '../../machines/index.js';
import { generatedDocs } from '../../scripts/generated-docs.js';
import { reports, repoWith, touches } from '../driver.js';

test('a chart has every state of the real machine, in each format', async () => {
  const repo = await repoWith(null);
  const pathsOf = (machine) => getStateNodes(machine.root).map(({ path }) => path.join('.'));
  const [svg, mermaid, json] = await Promise.all(
    ['svg', 'mermaid', 'json'].map((format) => repo.ashore('chart', 'task', '--format', format)),
  );
  expect(pathsOf(createMachine(json.json))).toEqual(pathsOf(taskMachine));
  for (const path of pathsOf(taskMachine)) expect(mermaid.stdout).toContain(` as ${path.replaceAll('.', '_')}\n`);
  // The picture leaves out the choices, which a snapshot is never in.
  const resting = getStateNodes(taskMachine.root).filter(
    ({ type, always }) => type !== 'compound' && !always?.some(({ guard }) => !guard),
  );
  expect(resting.length).toBeGreaterThan(50);
  for (const { path } of resting) expect(svg.stdout).toContain(`data-path="${path.join('.')}"`);
});

test.each(Object.keys(machines))('each state of the %s machine has words', (kind) => {
  const paths = outlineOf(machines[kind]).states.flatMap(({ path, inner }) => [path, ...inner]);
  expect(paths.filter((path) => !wordsFor(kind, path))).toEqual([]);
});

test.each(Object.keys(generatedDocs))('%s is what `npm run generate` would write', (path) => {
  expect(readFileSync(path, 'utf8')).toBe(generatedDocs[path]);
});

test('each translation of the report has the messages of the English one, with the same blanks', () => {
  const blanksIn = (lang) =>
    JSON.parse(readFileSync(`engine/report/messages/${lang}.json`, 'utf8'), (_, value) =>
      typeof value === 'string' ? (value.match(/\{\w+\}/g) ?? []).sort() : value,
    );
  expect(blanksIn('ko')).toEqual(blanksIn('en'));
});

test('the report leads with the verdict, accounts for everything, and keeps text as text', async () => {
  const repo = await repoWith();
  const markup = '<script>alert(1)</script> | [link](x)';
  const agents = {
    small: { command: 'true' },
    large: { command: `touch a; ${reports({ assumptions: [markup], usage: { usd: 1.5, tokens: 10 } })}` },
    picky: { command: reports({ verdict: 'pass', findings: [{ severity: 'P3', title: 'Odd name' }] }) },
    easy: { command: reports({ verdict: 'pass' }) },
    critic: { command: reports({ findings: [{ severity: 'P1', title: 'Feels slow' }] }) },
  };
  const flaky = { run: 'test -e "$SCRATCH/once" || ! touch "$SCRATCH/once"', retries: 1 };
  const tasks = [
    {
      id: 'a',
      title: markup,
      agent: 'small',
      escalate: { to: 'large' },
      verify: flaky,
      review: { by: ['picky', 'easy'], critic: 'critic' },
    },
    touches('bare', { needs: 'a' }),
    touches('broken', { verify: `echo '${markup}'; false` }),
  ];
  await repo.run({ agents, tasks });
  const [json, markdown, html] = await Promise.all(
    [['--json'], [], ['--format', 'html', '--lang', 'ko']].map((flags) => repo.ashore('report', ...flags)),
  );

  expect(reportSchema.parse(json.json)).toEqual(json.json);
  expect(json.json).toMatchObject({
    state: 'blocked',
    landed: [
      {
        task: 'a',
        evidence: [{ command: flaky.run, exit: 0, tree: await repo.git('rev-parse', 'ashore/work~^{tree}') }],
      },
      { task: 'bare', evidence: [] },
    ],
    blocked: [{ task: 'broken', reason: { kind: 'verify-failed' } }],
    knownIssues: [{ task: 'a', title: 'Odd name' }],
    notChecked: [
      { kind: 'unverified', detail: 'Feels slow' },
      { task: 'bare', kind: 'no-check' },
    ],
    flaky: [{ task: 'a' }],
    reviews: [{ cycle: 1, findings: [{ by: ['picky'], notBy: ['easy'] }] }],
    escalations: [{ attempt: 2, agent: 'large', by: 'the ladder' }],
    usage: { usd: 1.5 },
  });
  expect(markdown.stdout).toMatch(/^# Report on work\n\n\*\*Blocked\. 2 of 3 tasks landed/);
  expect(markdown.stdout.replace(/```[\s\S]*?```/g, '')).not.toMatch(/<script|[^\\]\[link/);
  expect(html.stdout).toMatch(/<html lang="ko">[\s\S]*<strong>막힘\. 작업 3개 중 2개/);
  expect(html.stdout).not.toMatch(/<script|src=|href=/);
});
