import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { endProcesses } from '../../../dist/actors/jobs/processes.js';
import { agent, repoWith, tallies, touches, until, waitsAt } from '../../driver.js';
import { appendAtOnce, cutPowerAt } from './fixtures.js';

const programs = process.env.CURRENT_GIT;
const describeIfThere = programs ? describe : describe.skip;

async function currentRepo(format, files = {}) {
  const repo = await repoWith(files);
  repo.env.PATH = `${programs}:${repo.env.PATH}`;
  if (format !== 'files') await repo.git('refs', 'migrate', `--ref-format=${format}`);
  expect(await repo.git('rev-parse', '--show-ref-format')).toBe(format);
  return repo;
}

describeIfThere.each(['files', 'reftable'])('on the git in the folder CURRENT_GIT, with refs in %s', (format) => {
  test('tasks land side by side, and finish delivers them', async () => {
    const repo = await currentRepo(format);
    const ids = [...'abcdefgh'];
    repo.plan({ jobs: 8, infraRetries: 0, verify: 'git rev-parse HEAD', tasks: ids.map((id) => touches(id)) });
    expect((await repo.ashore('doctor')).exitCode).toBe(0);
    expect((await repo.run()).states()).toEqual(ids.map(() => 'landed'));
    await repo.commit({ mine: '' });
    expect((await repo.ashore('finish')).exitCode).toBe(0);
    expect(await repo.filesOn('main')).toEqual([...ids, 'mine']);
    expect(await repo.sh('git fsck --no-dangling; git status --porcelain')).toBe('?? ashore.yaml');
  });

  test('an agent settles a conflict', async () => {
    const repo = await currentRepo(format, { notes: 'start\n' });
    const settles = "sed '/^[<=>|]/d' notes > settled; mv settled notes";
    const script = `if grep -q '^<<<' notes; then ${settles}; else ${waitsAt('both')}; echo $ASHORE_TASK >> notes; fi`;
    repo.plan({ ...agent(script), tasks: ['a', 'b'].map((id) => ({ id, prompt: 'Add a note.' })) });
    const engine = repo.start();
    await repo.reached('both', 2);
    repo.open('both');
    expect((await repo.finish(engine)).states()).toEqual(['landed', 'landed']);
    expect(await repo.sh('git show ashore/work:notes | sort')).toBe('a\nb\nstart');
  });

  test('a run resumes after a power cut in the middle of changes to refs', async () => {
    const repo = await currentRepo(format);
    const holds = (folder, ref) => `{ printf 'start\\nupdate ${ref} HEAD\\nprepare\\n'; ${waitsAt('cut')}; } |
      git -C ${folder} update-ref --no-deref --stdin >> "$SCRATCH/held.tally" &`;
    const first = `${holds('.', 'HEAD')} ${holds(repo.dir, 'refs/heads/ashore/work')}
      until [ "$(grep -c prepare "$SCRATCH/held.tally")" = 2 ]; do sleep 0.05; done; ${waitsAt('held')}`;
    const run = `touch a; if [ ! -e "$SCRATCH/held.reached" ]; then ${first}; fi`;
    repo.plan({ sandbox: 'off', infraRetries: 1, tasks: [{ id: 'a', run }, touches('b', { needs: 'a' })] });
    await cutPowerAt(repo, 'held');
    expect(await repo.sh('find "$SCRATCH" -name "*.lock" -path "*/.git/*" | wc -l')).toMatch(/[23]/);

    expect((await repo.run()).states()).toEqual(['landed', 'landed']);
    expect(await repo.landedOn()).toEqual(['a', 'b']);
    await repo.git('gc', '--quiet');
  });

  test('finish completes after it was killed with its git', async () => {
    const repo = await currentRepo(format);
    await repo.run({ tasks: [touches('a')] });
    const hook = `if [ "$1" = prepared ] && grep -q refs/heads/main; then ${waitsAt('moving')}; fi`;
    repo.write({ '.git/hooks/reference-transaction': `#!/bin/sh\n${hook}\n` });
    await repo.sh('chmod +x .git/hooks/reference-transaction');
    const finishing = repo.start(['finish']);
    await repo.reached('moving');
    await repo.kill(finishing);
    await endProcesses(() => repo.processes().filter(({ program }) => program === 'git'), 0);
    repo.open('moving');

    expect(await repo.ashore('finish')).toMatchObject({ exitCode: 0 });
    expect(await repo.sh('git show main:a; git status --porcelain')).toBe('a\n?? ashore.yaml');
  });

  test('finish leaves alone a checkout in the middle of a cherry-pick', async () => {
    const repo = await currentRepo(format);
    await repo.run({ tasks: [touches('a')] });
    await repo.sh('git cherry-pick HEAD || git rev-parse CHERRY_PICK_HEAD');
    expect((await repo.ashore('finish')).stderr).toMatch(/in the middle of/);
  });
});

describeIfThere('on the git in the folder CURRENT_GIT', () => {
  test('hooks that are entries in the settings do not run in worktrees', async () => {
    const repo = await currentRepo('files');
    await repo.git(
      'config',
      'hook.my.guard.command',
      `[ "$PWD" = '${repo.dir}' ] || { ${tallies('hook', '$PWD')}; exit 1; } #`,
    );
    for (const event of ['post-checkout', 'post-index-change', 'reference-transaction'])
      await repo.git('config', '--add', 'hook.my.guard.event', event);
    const run = await repo.run({ infraRetries: 0, verify: 'true', tasks: [touches('a'), touches('b')] });
    expect([run.states(), repo.tally('hook')]).toEqual([['landed', 'landed'], []]);
  });

  test('attr.tree does not bring the attributes of the checkout into a merge', async () => {
    const repo = await currentRepo('files', { notes: 'start\n' });
    await repo.sh('git switch -qc topic; git config attr.tree HEAD');
    await repo.commit({ '.gitattributes': 'notes merge=union\n' });
    expect((await appendAtOnce(repo, 'notes')).states().sort()).toEqual(['blocked', 'landed']);
  });

  test("a reftable's lock that the user's git holds is left to it", async () => {
    const repo = await currentRepo('reftable');
    await repo.run({ tasks: [touches('a')] });
    const theirs =
      repo.sh(`{ printf 'start\\ncreate refs/heads/mine HEAD\\nprepare\\n'; ${waitsAt('mine')}; echo commit; } |
      git update-ref --stdin`);
    await until(() => existsSync(join(repo.dir, '.git/reftable/tables.list.lock')));
    expect((await repo.run()).states()).toEqual(['landed']);
    repo.open('mine');
    expect(await theirs).toMatch(/commit: ok/);
  });
});
