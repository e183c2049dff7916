import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { decode, encode } from '../../../dist/persistence/record.js';
import { agent, cli, repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { checkpointOf, contentsOf, crashAt, executorEnd, journalOf } from './wreckage.js';

const counted = (id, more = {}) => ({ id, run: `${tallies('starts')}; echo ${id} >> ${id}`, ...more });
const gated = (id, more = {}) => counted(id, { run: `${counted(id).run}; ${waitsAt(id)}`, ...more });
const linesOf = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1);

/** Changes the latest record of a machine wherever it is stored, and gives the changed line. */
function spoil(repo, id) {
  const sound = linesOf(journalOf(repo)).findLast((line) => JSON.parse(line).id === id);
  const spoilt = sound.replace('"context"', '"c0ntext"');
  for (const path of [journalOf(repo), checkpointOf(repo)]) {
    writeFileSync(path, readFileSync(path, 'utf8').split(sound).join(spoilt));
  }
  return spoilt;
}

test('a torn last write loses nothing that was acted on, and its bytes are kept', async () => {
  const repo = await repoWith();
  await crashAt(repo, { tasks: [gated('a')] }, 'a');
  const torn = linesOf(journalOf(repo)).at(-1).slice(0, 200);
  appendFileSync(journalOf(repo), torn);
  expect(await repo.status()).toMatchObject({ state: 'interrupted', warnings: [] });
  repo.open('a');

  expect(await repo.run()).toMatchObject({ state: 'done', warnings: [] });
  expect(repo.tally('starts')).toEqual(['a']);
  const kept = readdirSync(repo.stateOf()).filter((name) => name.startsWith('torn-'));
  expect(kept.map((name) => readFileSync(join(repo.stateOf(), name), 'utf8'))).toEqual([torn]);
});

test('an old copy of the state folder counts as damage, so no work is done twice', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [counted('a'), counted('b'), counted('c')] }, '--until', 'a');
  await repo.sh('cp -R .git/ashore/work "$SCRATCH/copy"');
  await repo.run(null, '--until', 'b');
  await repo.sh('rm -r .git/ashore/work && mv "$SCRATCH/copy" .git/ashore/work');

  expect((await repo.run()).task('b').reason?.kind).toBe('damaged');
  await repo.ashore('reconcile');
  expect([(await repo.run()).state, repo.tally('starts')]).toEqual(['done', ['a', 'b', 'c']]);
});

test('a damaged record holds only its task and what needs it, and reconcile settles it with no executor', async () => {
  const repo = await repoWith();
  const late = gated('late', { needs: 'go' });
  repo.plan({ tasks: [gated('hit'), counted('behind', { needs: 'hit' }), gated('go'), late] });
  const engine = repo.start();
  await repo.reached('hit');
  repo.open('go');
  await repo.reached('late');
  await repo.kill(engine);
  repo.open('hit');
  repo.open('late');
  await executorEnd(repo, 'hit');
  const spoilt = spoil(repo, 'task/hit');

  const damaged = { kind: 'damaged', remedy: 'ashore reconcile' };
  expect((await repo.status()).task('hit').reason).toMatchObject(damaged);
  const held = await repo.run();
  expect(held.exitCode).toBe(1);
  expect(held.states()).toEqual(['blocked', 'pending', 'landed', 'landed']);
  expect(held.task('hit').reason).toMatchObject(damaged);
  expect(linesOf(journalOf(repo))).toContain(spoilt);

  const { exitCode, json } = await repo.ashore('reconcile', '--json');
  expect(exitCode).toBe(0);
  expect(json).toMatchObject({ open: null, settled: [{ task: 'hit', message: expect.stringContaining('finished') }] });
  expect(await repo.run()).toMatchObject({ state: 'done', warnings: [] });
  expect(repo.tally('starts').sort()).toEqual(['behind', 'go', 'hit', 'late']);
});

test('empty state files are made good from the journal, and an empty journal from the checkpoint', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [counted('a'), counted('b'), counted('c')] }, '--until', 'a');
  for (const file of ['snapshots.json', 'plan.json', 'origin.json']) writeFileSync(join(repo.stateOf(), file), '');
  expect((await repo.run(undefined, '--until', 'b')).states()).toEqual(['landed', 'landed', 'pending']);
  writeFileSync(journalOf(repo), '');
  expect((await repo.run()).states()).toEqual(['landed', 'landed', 'landed']);
  expect(repo.tally('starts')).toEqual(['a', 'b', 'c']);
  expect(await repo.landedOn()).toEqual(['a', 'b', 'c']);
});

test('state files that are all empty are not taken for a new run, and reconcile recovers from git', async () => {
  const repo = await repoWith();
  const script = `${tallies('starts')}; echo part >> half; ${waitsAt('half')}`;
  await crashAt(repo, { ...agent(script), tasks: [counted('a'), { id: 'half', prompt: 'Work.', needs: 'a' }] }, 'half');
  for (const path of [journalOf(repo), checkpointOf(repo)]) writeFileSync(path, '');

  expect(await repo.status()).toMatchObject({
    state: 'blocked',
    reason: { kind: 'damaged', remedy: 'ashore reconcile' },
  });
  const held = await repo.run();
  expect(held.exitCode).toBe(1);
  expect(held.tasks.map(({ reason }) => reason.kind)).toEqual(['damaged', 'damaged']);

  expect((await repo.ashore('reconcile')).stdout).toMatch(
    /a: it is on the branch.*\n.*half: it goes on from its saved/,
  );
  expect(repo.tally('starts')).toEqual(['a', 'half']);
  repo.open('half');
  expect((await repo.run()).state).toBe('done');
  expect(await repo.landedOn()).toEqual(['a', 'half']);
  expect(await repo.git('show', 'ashore/work:half')).toBe('part\npart');
});

test('a disk that fills up ends the engine with the cause, and the run goes on once there is room', async () => {
  const repo = await repoWith();
  const ids = ['a', 'b', 'c'];
  repo.plan({ tasks: ids.map((id, index) => counted(id, { needs: ids.slice(0, index) })) });
  // A limit on the size of files makes the kernel cut a write short and refuse the next, as a full disk does.
  const cramped = (blocks) =>
    repo.finish(
      repo.exec('sh', ['-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', process.execPath, cli, 'run', '--json'], {
        reject: false,
      }),
    );
  let size = -1;
  for (const blocks of [0, 80]) {
    const { exitCode, error } = await cramped(blocks);
    expect([exitCode, error]).toMatchObject([2, { kind: 'environment', remedy: expect.stringContaining('Make room') }]);
    const grown = statSync(journalOf(repo), { throwIfNoEntry: false })?.size ?? 0;
    expect(grown).toBeGreaterThan(size);
    size = grown;
  }
  expect(repo.tally('starts')).toContain('a');

  const run = await repo.run();
  expect(run).toMatchObject({ state: 'done', warnings: [] });
  expect(run.tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  expect(repo.tally('starts')).toEqual(ids);
  expect(await repo.landedOn()).toEqual(ids);
});

test('state from a newer release is refused, and not touched', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a'), touches('b')] }, '--until', 'a');
  const last = decode(Buffer.from(linesOf(journalOf(repo)).at(-1)));
  const seq = last.seq + 1;
  appendFileSync(journalOf(repo), `${encode({ ...last, seq, batch: [seq, seq], after: last.id, v: 999 })}\n`);
  repo.plan({ tasks: [touches('a'), touches('b'), touches('c')] });
  const before = contentsOf(repo.scratch);

  for (const args of [['run'], ['run', '--fresh'], ['status'], ['skip', 'b']]) {
    const { exitCode, stderr } = await repo.ashore(...args);
    expect([args, exitCode, stderr]).toEqual([args, 2, expect.stringMatching(/newer ashore.*999.*\n.*Upgrade/)]);
  }
  expect(contentsOf(repo.scratch)).toEqual(before);
});
