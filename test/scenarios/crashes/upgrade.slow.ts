import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { cutPower } from './wreckage.js';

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
    const build = 'node_modules/.bin/tsc --noCheck && node scripts/build-assets.js && node scripts/bundle-cli.js';
    execFileSync('sh', ['-ec', `git -C "$0" archive ${release} | tar -x && ${build}`, project], { cwd: built });
  }, 240_000);
  afterAll(() => rmSync(built, { recursive: true, force: true }));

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
