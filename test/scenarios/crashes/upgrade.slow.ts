import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { asks, json, scripted } from '../lasting/team.js';
import { contentsOf, cutPower, eventsOf, journalOf } from './wreckage.js';

// The release is built from this repository's history, which a shallow clone lacks.
const release = '37e4dc0';
const project = fileURLToPath(new URL('../../..', import.meta.url));
const describeIfThere =
  spawnSync('git', ['cat-file', '-e', release], { cwd: project }).status === 0 ? describe : describe.skip;

describeIfThere(`a run that the release ${release} began in linked worktrees`, () => {
  let built = '';
  beforeAll(() => {
    built = mkdtempSync(join(tmpdir(), 'ashore-release-'));
    symlinkSync(join(project, 'node_modules'), join(built, 'node_modules'));
    const build = 'node_modules/.bin/tsc --noCheck && node scripts/bundle-cli.js';
    execFileSync('sh', ['-ec', `git -C "$0" archive ${release} | tar -x && ${build}`, project], { cwd: built });
  }, 240_000);
  afterAll(() => rmSync(built, { recursive: true, force: true }));

  test('keeps its story when its long journal is compacted, and the release then refuses it', async () => {
    const repo = await repoWith();
    const old = (...args) =>
      repo.exec(process.execPath, [join(built, 'dist/bin/ashore.cjs'), ...args], { reject: false });
    const sharing = Array.from({ length: 30 }, (_, n) => ({
      id: `t${n}`,
      run: `echo ${n} >> list`,
      verify: `grep -x ${n} list`,
    }));
    const tasks = sharing.map((task, n) => ({ ...task, needs: n > 0 ? [`t${n - 1}`] : [] }));
    repo.plan({ attempts: 1, tasks: [...tasks, { id: 'stuck', run: 'test -e "$SCRATCH/mended" && touch stuck' }] });
    await old('run');
    await old('retry', 'stuck', '--note', 'Once more.');
    await old('run');
    expect(statSync(journalOf(repo)).size).toBeGreaterThan(2e6);
    const storiesBy = (ashore) =>
      Promise.all(
        ['t0', 't29', 'stuck'].map(async (id) => JSON.parse((await ashore('why', id, '--json')).stdout).story),
      );
    const [stories, events] = [await storiesBy(old), await eventsOf(repo)];
    expect(stories[1].filter(({ type }) => type === 'check')).toHaveLength(30);

    await repo.ashore('retry', 'stuck');
    expect(statSync(journalOf(repo)).size).toBeLessThan(1000);
    await repo.sh('touch "$SCRATCH/mended"');
    expect(await repo.run()).toMatchObject({ state: 'done', warnings: [] });
    const now = await storiesBy((...args) => repo.ashore(...args));
    expect(now.map((story, index) => story.slice(0, stories[index].length))).toEqual(stories);
    expect((await eventsOf(repo)).slice(0, events.length)).toEqual(events);

    const before = contentsOf(repo.stateOf());
    for (const command of ['status', 'run']) expect((await old(command)).stderr).toContain('stored by a newer ashore');
    expect(contentsOf(repo.stateOf())).toEqual(before);
  });

  test('and finished is not paid for again, though a squash has lost its trailers, and can still be read', async () => {
    const repo = await repoWith();
    const old = (...args) => repo.exec(process.execPath, [join(built, 'dist/bin/ashore.cjs'), ...args]);
    const plan = {
      ...scripted(),
      verify: 'true',
      tasks: [asks('a', 'echo said; touch a'), asks('b', undefined, { needs: 'a' })],
    };
    repo.plan(plan);
    await old('run');
    await repo.sh('git merge -q --squash ashore/work; git commit -qm "No trailer"');
    await old('finish');

    const run = await repo.run({ ...plan, tasks: [plan.tasks[0], asks('b', 'echo other > b')] });
    expect([run.state, repo.tally('paid')]).toEqual(['done', ['a', 'b', 'b']]);
    expect((await repo.ashore('logs', 'a')).stdout).toContain('said');
    expect((await json(repo, 'history')).runs).toMatchObject([
      { state: 'done' },
      { state: 'finished', deliveries: [{ tasks: ['a', 'b'] }] },
    ]);
  });

  test.each(['its jobs still running', 'a power cut'])('goes on after an upgrade, with %s', async (what) => {
    const repo = await repoWith({ '.gitignore': 'installed\nshared\n.env\n' });
    repo.write({ '.env': '', 'shared/tool': '' });
    const firstHalf = `${tallies('began')}; touch $ASHORE_TASK.1; git add .; git commit -qm Half; touch $ASHORE_TASK.2`;
    repo.plan({
      ...agent(`test -e $ASHORE_TASK.2 || { ${firstHalf}; }; ${waitsAt('upgrade')}; touch $ASHORE_TASK.3; git add .`),
      ...{ jobs: 3, setup: 'touch installed', copy: '.env', link: 'shared' },
      verify: 'test -e installed -a -e .env -a -e shared/tool && git status',
      tasks: [
        touches('first'),
        { id: 'working', prompt: 'Work.', needs: 'first' },
        touches('checked', { needs: 'first', verify: `test ! -e checked || { ${waitsAt('upgrade')}; }` }),
        { id: 'later', run: 'test -d .git && touch later', needs: ['working', 'checked'] },
      ],
    });
    const engine = repo.exec(process.execPath, [join(built, 'dist/bin/ashore.cjs'), 'run'], { reject: false });
    await repo.reached('upgrade', 2);
    await repo.kill(engine);
    expect(await repo.git('worktree', 'list')).toMatch(/work-1 /);
    const isCut = what === 'a power cut';
    if (isCut) await cutPower(repo);

    const resumed = repo.start();
    await (isCut ? repo.reached('upgrade', 4) : until(async () => (await repo.status()).state === 'running'));
    repo.open('upgrade');
    const run = await repo.finish(resumed);
    expect(run).toMatchObject({ state: 'done', warnings: [] });
    expect(run.tasks.map(({ state, attempts }) => [state, attempts])).toEqual(Array(4).fill(['landed', 1]));
    expect((await repo.filesOn(run.branch)).join(' ')).toBe(
      '.gitignore checked first later working.1 working.2 working.3',
    );
    expect(repo.tally('began')).toEqual(['working']);
    expect(await repo.git('worktree', 'list')).not.toContain('\n');
  });
});
