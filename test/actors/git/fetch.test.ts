import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { fetch } from '../../../actors/cluster/remote.js';
import { oneWorktreeCommand } from '../../../actors/git/checkouts.js';
import { Git } from '../../../actors/git/git.js';
import { repoWith, until } from '../../driver.js';

const gitOf = ({ dir }) => new Git({ root: dir, commonDir: join(dir, '.git') }, 'work');

test('a fetch that meets a worktree being added waits for that, and brings its commit', async () => {
  const [repo, remote] = await Promise.all([repoWith(), repoWith({ news: 'yes' })]);
  // This is the record as `git worktree add` has it before it writes the real HEAD.
  const record = '.git/worktrees/new';
  repo.write({
    [`${record}/gitdir`]: `${repo.scratch}/new/.git\n`,
    [`${record}/commondir`]: '../..\n',
    [`${record}/HEAD`]: `${'0'.repeat(40)}\n`,
  });
  let hasEnded = false;
  const adding = oneWorktreeCommand(async () => {
    await until(() => hasEnded || oneWorktreeCommand.pendingCount > 0);
    rmSync(join(repo.dir, record), { recursive: true });
  });

  await fetch(gitOf(repo), remote.dir, 'HEAD:refs/fetched').finally(() => {
    hasEnded = true;
    return adding;
  });
  expect(await repo.git('show', 'refs/fetched:news')).toBe('yes');
});
