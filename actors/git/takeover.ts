import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere } from '../files.js';
import { allProcesses, endProcesses, isGit } from '../jobs/processes.js';
import type { RepoContext } from '../repo-context.js';
import { removeDeadScratch } from '../scratch.js';
import { followRepository } from '../workspaces/moved-repo.js';
import { branchRef } from './branch/refs.js';
import { worktreeRecords } from './checkouts.js';
import { refsOf } from './commits.js';
import { removeDeadTableLocks } from './reftable.js';

/** GitHub gives up on a request after this many milliseconds. */
const ghPatience = 10_000;

/** Reads only names, and stats nothing, because a run has a folder of refs for each task. */
function removeLocks(folder: string): void {
  for (const entry of ifThere(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    if (entry.isDirectory()) removeLocks(`${folder}/${entry.name}`);
    else if (entry.name.endsWith('.lock')) rmSync(join(folder, entry.name), { force: true });
  }
}

/** Clears away what the git commands of a killed engine left: first the commands themselves, then their folders and locks. */
export async function takeOver(ctx: RepoContext): Promise<void> {
  const { git, plan } = ctx;
  // Only git itself is ended. An agent for gpg or ssh that it started carries the mark too, and is the user's.
  await endProcesses(() => allProcesses().filter((each) => isGit(each) && each.carries(git.mark)));

  // A gh may have sent its request already. Until it has the answer, a look at the forge would not show what it did.
  const ghs = () => allProcesses().filter((each) => each.program === 'gh' && each.carries(git.mark));
  const deadline = Date.now() + ghPatience;
  while (ghs().length > 0) await (Date.now() < deadline ? sleep(50) : endProcesses(ghs));

  removeDeadScratch();
  removeLocks(join(git.repository.commonDir, refsOf(plan.name)));
  await removeDeadTableLocks(git.repository.commonDir);

  followRepository(ctx);

  // A stored run may have been killed while it added a linked worktree. Such a record makes `git worktree` fail for everyone, the user included.
  for (const { gitDir, path } of worktreeRecords(git)) {
    const isOurs = path ? path.startsWith(`${ctx.worktrees}/`) : /^(work|check)-\d+$/.test(basename(gitDir));
    if (isOurs && existsSync(join(gitDir, 'locked')) && !existsSync(join(gitDir, 'index')))
      rmSync(gitDir, { recursive: true });
  }

  // The branch's lock could be a person's, but their git holds it for a moment only.
  const lock = join(git.repository.commonDir, `${branchRef(ctx)}.lock`);
  for (let waited = 0; waited < 1000 && existsSync(lock); waited += 50) await sleep(50);
  ifThere(() => rmSync(lock));
}
