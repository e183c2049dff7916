import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith, tallies, touches } from '../../driver.js';
import { filesBelow } from './fixtures.js';

const testIfThere = (...command) => (spawnSync(command[0], command.slice(1)).error ? test.skip : test);

async function expectRefusal(repo, cause, plan = {}) {
  const run = await repo.run({ ...plan, tasks: [{ id: 'a', run: tallies('ran') }] });
  expect([run.exitCode, `${run.error?.message} ${run.error?.remedy}`]).toEqual([2, expect.stringMatching(cause)]);
  expect([repo.tally('ran'), existsSync(repo.stateOf())]).toEqual([[], false]);
}

test('a run starts from a subfolder of a path with spaces and accents, whatever the environment says', async () => {
  const [repo, other] = [await repoWith({ 'sub dir/é.txt': '' }, { folder: "l'été 한글" }), await repoWith({ x: '' })];
  repo.plan({
    verify: 'test -e "sub dir/é.txt"',
    tasks: [{ id: 'café', run: 'touch "naïve file"; git add .; git commit --allow-empty-message' }, touches('b')],
  });
  const before = filesBelow(other.dir);
  const env = {
    ...{ GIT_DIR: join(other.dir, '.git'), GIT_WORK_TREE: other.dir, GIT_INDEX_FILE: join(other.dir, '.git/index') },
    ...{ PWD: other.dir, GIT_EDITOR: 'false', LANG: 'de_DE.UTF-8', LANGUAGE: 'de', LC_ALL: 'C.UTF-8' },
    XDG_STATE_HOME: join(repo.scratch, 'état local'),
  };
  const run = await repo.finish(repo.start(undefined, { cwd: join(repo.dir, 'sub dir'), env }));
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['b', 'naïve file', 'sub dir/é.txt']);
  expect(filesBelow(other.dir)).toEqual(before);
});

test('a run starts from a sparse linked worktree of a shallow clone, and sees the whole commit', async () => {
  const repo = await repoWith({ 'in/a': '' });
  await repo.commit({ 'out/b': '' });
  await repo.sh(`git clone -q --depth 1 "file://$PWD" ../shallow; cd ../shallow; git worktree add -qb topic ../linked
    cd ../linked; touch topic; git add topic; git commit -qm Topic; git sparse-checkout set in`);
  const linked = join(repo.scratch, 'linked');
  repo.write({
    '../linked/ashore.yaml': JSON.stringify({ tasks: [{ id: 'a', run: 'mv out/b out/c' }, touches('d')] }),
  });
  const run = await repo.run(null, '-C', linked);
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.git('-C', linked, 'ls-tree', '-r', '--name-only', run.branch)).toBe('d\nin/a\nout/c\ntopic');
});

test('what would fail later is refused before any work, with its cause', async () => {
  const repo = await repoWith(null);
  await expectRefusal(repo, /no commits yet.*git commit/);
  await repo.commit({ file: '' });
  await repo.git('branch', 'ashore/work');
  await expectRefusal(repo, /ashore\/work exists, and this run did not make it/);
  await repo.git('branch', '-m', 'ashore/work', 'ashore');
  await expectRefusal(repo, /beside ashore\b.*"branch"/);
  await repo.git('branch', '-D', 'ashore');
  await repo.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': '' });
  await expectRefusal(repo, /Git LFS.*git lfs install/);
  await repo.sh('git config --global --remove-section user; git config user.useConfigOnly true');
  await expectRefusal(repo, /user\.name.*git config/);
});

testIfThere('git-lfs', 'version')('LFS files are whole in worktrees, and pointers in commits', async () => {
  const repo = await repoWith();
  await repo.sh('git lfs install; git lfs track "*.bin"; echo old > old.bin; git add .; git commit -qm Assets');
  const run = await repo.run({
    verify: 'grep -qx old old.bin',
    tasks: [{ id: 'a', run: 'sed s/old/new/ old.bin > new.bin', verify: 'grep -qx new new.bin' }],
  });
  expect(run.states()).toEqual(['landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['.gitattributes', 'new.bin', 'old.bin']);
  expect(await repo.git('show', `${run.branch}:new.bin`)).toMatch(/^version .*\noid sha256:/);
  expect(await repo.sh(`git merge -q ${run.branch}; cat new.bin`)).toBe('new');
});

testIfThere('git-lfs', 'version')('a task may move files into LFS along with other changes', async () => {
  const repo = await repoWith({ 'old.bin': 'old' });
  await repo.sh('git lfs install');
  const run = await repo.run({ tasks: [{ id: 'a', run: 'git lfs track "*.bin"; git add --renormalize .; touch a' }] });
  expect(await repo.git('show', `${run.branch}:old.bin`)).toMatch(/^version .*\noid sha256:/);
});

testIfThere('ssh-keygen', '-?')(
  'commits are signed when git is set to sign, and a preview writes nothing',
  async () => {
    const repo = await repoWith();
    await repo.sh(`git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey "$SCRATCH/key"
    git config log.showSignature true; git config gpg.ssh.allowedSignersFile "$SCRATCH/signers"`);
    await expectRefusal(repo, /cannot be signed/);

    await repo.sh('cd ..; ssh-keygen -q -t ed25519 -N "" -f key; echo "test@example.invalid $(cat key.pub)" > signers');
    repo.plan({ tasks: [touches('a', { needs: 'b' }), touches('b'), touches('c')] });
    const before = filesBelow(repo.scratch);
    const { stdout } = await repo.ashore('run', '--dry-run');
    expect(stdout).toMatch(/start +b .*start +a .*Nothing was changed/s);
    expect(filesBelow(repo.scratch)).toEqual(before);

    const run = await repo.run();
    expect(await repo.git('log', '--no-show-signature', '--format=%G?', `main..${run.branch}`)).toBe('G\nG\nG');
  },
);

test('a file that a task ignores and stops tracking goes, and other ignored files stay tracked', async () => {
  const repo = await repoWith({ '.env': 'secret', 'kept.log': '', 'other.log': '' });
  const tasks = [
    { id: 'untrack', run: "printf '.env\\n*.log\\n' > .gitignore; git rm -q --cached .env" },
    {
      id: 'wreck',
      needs: 'untrack',
      run: 'touch a; echo rubbish > "$(git rev-parse --git-dir)/new"; cd "$(git rev-parse --git-dir)"; mv new index',
    },
  ];
  const run = await repo.run({ tasks });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'a', 'kept.log', 'other.log']);
});

test("line endings that git would convert are no task's change, unless converting them is the task", async () => {
  const repo = await repoWith({ 'build.bat': 'one\r\n' });
  await repo.commit({ '.gitattributes': '*.bat text eol=crlf\n' });
  // Git looks into a file only if its time is new.
  const tasks = [
    { id: 'edits', files: 'a', run: 'touch a build.bat; git add --all' },
    { id: 'idle', run: 'touch build.bat' },
    { id: 'converts', needs: 'edits', run: 'git add --renormalize .' },
  ];
  const run = await repo.run({ tasks });
  expect(run.tasks.map(({ state, reason }) => reason?.kind ?? state)).toEqual(['landed', 'no-changes', 'landed']);
  expect(await repo.git('show', '--format=', '--name-only', run.task('edits').commit)).toBe('a');
  expect(await repo.git('cat-file', '-s', `${run.branch}:build.bat`)).toBe('4');
});
