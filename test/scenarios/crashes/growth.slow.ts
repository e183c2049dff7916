import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, touches, waitsAt } from '../../driver.js';
import { embed } from '../../embed.js';
import { asks, packetOf, scripted } from '../acceptance/scripts.js';
import { bytesOf, retried, sharingOneFile } from './growing.js';
import { checkpointOf, contentsOf, eventsOf, journalOf } from './wreckage.js';

const storedIds = (repo) => JSON.parse(readFileSync(checkpointOf(repo), 'utf8')).records.map(({ id }) => id);
const namesIn = (repo) => readdirSync(repo.stateOf(), { recursive: true });

/** The tail is left out. It is anywhere between empty and its limit, which would hide growth at these sizes. */
async function bytesAfter(grow, size) {
  const repo = await repoWith();
  await grow(repo, size);
  expect(statSync(journalOf(repo)).size).toBeLessThan(512 * 1024);
  return { repo, bytes: (await bytesOf(repo)) - (await bytesOf(repo, 'journal.jsonl')) };
}

test('twice the tasks on one file take about twice the room, and their story names no log that is gone', async () => {
  const [few, { repo, bytes }] = [await bytesAfter(sharingOneFile, 12), await bytesAfter(sharingOneFile, 24)];
  expect(bytes / few.bytes).toBeLessThan(2.2);
  expect(namesIn(repo).filter((name) => name.endsWith('output.log'))).toHaveLength(2 * 24);
  expect(storedIds(repo).filter((id) => id.startsWith('list/')).length).toBeLessThan(4);

  expect((await repo.ashore('why', 't1')).stdout).toContain('1 check of t0 passed');
  expect((await repo.ashore('why', 't23')).stdout).toContain('23 checks of t0, t1, t10, t11, t12 and others passed');
  const { landed, finalChecks } = (await repo.ashore('report', '--json')).json;
  expect(landed.map(({ regressionChecks = 0 }) => regressionChecks)).toEqual([...Array(24).keys()]);
  expect(new Set(finalChecks.map(({ command }) => command)).size).toBe(24);
  const logs = [...landed.flatMap(({ evidence }) => evidence), ...finalChecks].flatMap(({ log }) => log ?? []);
  expect(logs.filter(existsSync).length).toBe(logs.length);
  expect(logs.length).toBeGreaterThanOrEqual(24);

  const told = async () => [(await repo.ashore('why', 't3', '--json')).json, await eventsOf(repo)];
  const before = await told();
  rmSync(checkpointOf(repo));
  expect(await repo.run()).toMatchObject({ state: 'done', warnings: [] });
  const [why, events] = await told();
  expect([why, events.slice(0, before[1].length)]).toEqual(before);
});

test('twice the retries take about twice the room, and every note is still told', async () => {
  // Long notes show at a few retries what short ones would at hundreds.
  const grow = (repo, size) => retried(repo, size, ' Look again.'.repeat(80));
  const [few, { repo, bytes }] = [await bytesAfter(grow, 14), await bytesAfter(grow, 28)];
  expect(bytes / few.bytes).toBeLessThan(2.2);
  expect(storedIds(repo).filter((id) => id.startsWith('remediation/'))).toHaveLength(8);
  const { story } = (await repo.ashore('why', 't', '--json')).json;
  const notes = story.flatMap(({ type, detail }) => (type === 'decision' ? detail.split(':')[0] : []));
  expect(notes).toEqual(Array.from({ length: 28 }, (_, index) => `Try ${index + 1}`));
});

test('an attempt is given every note, and only the last keeps its copy of them', async () => {
  const repo = await repoWith();
  await repo.run({ ...scripted({ t: ['exit 1'] }), attempts: 1, tasks: [asks('t')] });
  const notes = ['first', 'second', 'third'].map((word) => `${word} `.repeat(200).trim());
  for (const note of notes) await repo.ashore('retry', 't', '--note', note).then(() => repo.run());
  expect(packetOf(repo, 't', 4).notes).toEqual(notes);
  const copies = namesIn(repo).filter((name) => /prompt\.md|packet\.json/.test(name));
  expect(copies).toHaveLength(8);
  expect(copies.filter((name) => readFileSync(join(repo.stateOf(), name), 'utf8').includes(notes[0]))).toHaveLength(2);
});

test('a regression check keeps its log if it failed, and a hidden one that passed keeps none', async () => {
  const repo = await repoWith();
  repo.write({ '../held-out/secret.sh': 'grep a list' });
  const run = await repo.run({
    attempts: 1,
    tasks: [
      { id: 'a', run: 'echo a > list', verify: { run: 'sh secret.sh', hidden: '../held-out' } },
      { id: 'b', run: 'echo b >> list', verify: 'grep b list', needs: 'a' },
      { id: 'c', run: 'echo a > list', needs: 'b' },
    ],
  });
  expect(run.states()).toEqual(['landed', 'landed', 'blocked']);
  expect(existsSync(run.task('c').findings[0].log)).toBe(true);
  expect(namesIn(repo).filter((name) => /^hidden.*\.log$/.test(name))).toEqual([expect.stringMatching(/^hidden\/a-/)]);
});

test('an engine that is killed among the regression checks runs none of them twice', async () => {
  const repo = await repoWith();
  const check = (id) =>
    `! grep -q c list || { echo ${id} >> "$SCRATCH/ran.tally"; [ ${id} = a ] || { ${waitsAt('b')}; }; }`;
  repo.plan({
    tasks: [
      { id: 'a', run: 'echo a > list', verify: check('a') },
      { id: 'b', run: 'echo b >> list', verify: check('b'), needs: 'a' },
      { id: 'c', run: 'echo c >> list', needs: 'b' },
    ],
  });
  const engine = repo.start();
  await repo.reached('b');
  await repo.kill(engine);
  repo.open('b');
  expect((await repo.run()).state).toBe('done');
  expect(repo.tally('ran')).toEqual(['a', 'b']);
  expect((await repo.ashore('why', 'c')).stdout).toContain('2 checks of a, b passed');
  expect((await repo.ashore('report', '--json')).json.notChecked).toEqual([]);
});

test('a finish that is tried again and again keeps only its latest machines', async () => {
  const repo = await repoWith();
  await repo.run({ verify: 'test ! -e broken', tasks: [touches('a')] });
  for (let tries = 0; tries < 10; tries++) {
    await repo.commit({ broken: `${tries}` });
    expect((await repo.ashore('finish')).exitCode).toBe(1);
  }
  const machines = (ids, kind) => new Set(ids.filter((id) => id.startsWith(`${kind}/@finish`))).size;
  const everTold = (await eventsOf(repo)).map(({ machine }) => machine);
  for (const kind of ['finish', 'delivery', 'check'])
    expect([kind, machines(everTold, kind), machines(storedIds(repo), kind)]).toEqual([kind, 10, 4]);
  await repo.sh('git rm -q broken; git commit -qm Mend');
  expect((await repo.ashore('finish')).exitCode).toBe(0);
});

test("a program's own store takes segments, and gives them up to the archive", async () => {
  const repo = await repoWith();
  const seen = await embed(
    repo,
    async ({ openRun, memoryDisk }, options) => {
      const store = memoryDisk();
      const run = await openRun({ ...options, store });
      await run.drain();
      await run.send({ type: 'retry', task: 'a', note: 'x'.repeat(4000) });
      for (let count = 0; count < 5; count++) {
        await run.drain();
        await run.send({ type: 'retry', task: 'a', note: 'x'.repeat(4000) });
      }
      const { gunzipSync } = await import('node:zlib');
      const hasTask = () => gunzipSync(store.read('journal-000001.jsonl.gz')).includes('task/a');
      const [held, why] = [hasTask(), await run.why('a')];
      await run.drain({ fresh: true });
      return { held, why, left: hasTask(), again: await run.why('a') };
    },
    { repo: repo.dir, plan: { attempts: 1, tasks: [{ id: 'a', run: 'false' }] } },
  );
  const decisions = ({ story }) => story.filter(({ type }) => type === 'decision').length;
  expect([seen.held, decisions(seen.why), seen.left, decisions(seen.again)]).toEqual([true, 6, false, 0]);

  const [id] = readdirSync(repo.stateOf('.archive'));
  const folder = join(repo.stateOf('.archive'), id);
  const before = contentsOf(folder);
  expect(decisions((await repo.ashore('why', 'a', '--run', id, '--json')).json)).toBe(6);
  expect(contentsOf(folder)).toEqual(before);
});
