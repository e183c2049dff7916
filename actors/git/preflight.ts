import { branchOf } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { resolveBase } from '../delivery/start.js';
import type { RepoContext } from '../repo-context.js';
import { withScratchFolder } from '../scratch.js';
import { baseRef, branchRef } from './branch/refs.js';
import { listRefs } from './reader.js';

const refuse = (message: string, remedy: string) => new Refusal('environment', message, remedy);

/** Refuses, before any work, what would otherwise fail after an agent has been paid. */
export async function preflight(ctx: RepoContext, isNew: boolean): Promise<void> {
  await requireGit(ctx);
  await requireIdentity(ctx);
  if (isNew) await Promise.all([requireBranchName(ctx), requireLfs(ctx)]);
  if (await ctx.signsCommits()) await requireSigning(ctx);
}

/** Returns git's version. */
export async function requireGit({ git }: RepoContext): Promise<string> {
  const [major = 0, minor = 0, patch = 0] = (await git.read(['--version'])).match(/\d+/g)?.map(Number) ?? [];
  if (major === 2 ? minor < 38 : major < 2)
    throw refuse(`git ${major}.${minor} is too old.`, 'Install git 2.38 or later.');
  return `${major}.${minor}.${patch}`;
}

export async function requireIdentity({ git }: RepoContext): Promise<void> {
  const names = ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'];
  if ((await Promise.all(names.map((name) => git.isTrue(['var', name], { allow: [128] })))).every(Boolean)) return;
  throw refuse(
    'git has no user.name and user.email to make commits with.',
    'Set them: git config --global user.name "<name>" && git config --global user.email "<address>"',
  );
}

export async function requireBranchName(ctx: RepoContext): Promise<void> {
  const branch = branchOf(ctx.plan);
  if (branch.startsWith('-') || branch === 'HEAD' || !(await ctx.git.isTrue(['check-ref-format', branchRef(ctx)]))) {
    throw refuse(`"${branch}" cannot be the name of a branch.`, 'Correct "branch" in the plan.');
  }
  const wanted = [branchRef(ctx), baseRef(ctx)];
  const refs = await listRefs(ctx.git, `refs/heads/${branch.split('/')[0]}`);
  const clash = refs.find(({ ref }) => wanted.some((each) => ref.startsWith(`${each}/`) || each.startsWith(`${ref}/`)));
  if (clash) {
    throw refuse(
      `git cannot have a branch ${branch} beside ${clash.ref.slice(11)}.`,
      'Set another "branch" in the plan.',
    );
  }
  await resolveBase(ctx);
}

/** Without its filter, executors would see pointers, and whole files would be committed in their place. */
export async function requireLfs({ git }: RepoContext): Promise<void> {
  const [file] = await git.fields(['ls-files', '-z', '--', ':(attr:filter=lfs)']);
  if (file === undefined) return;
  const hasFilter = await git.isTrue(['config', '--get-regexp', '^filter\\.lfs\\.(process|clean)$']);
  if (hasFilter && (await git.isTrue(['lfs', 'version']))) return;
  throw refuse(`${file} is stored with Git LFS, which is not set up here.`, 'Install git-lfs, then: git lfs install');
}

export async function requireSigning({ git }: RepoContext): Promise<void> {
  // The trial commit goes elsewhere, so that a preview leaves the repository as it was.
  await withScratchFolder(async (scratch) => {
    const env = { GIT_OBJECT_DIRECTORY: scratch };
    await git.text(['commit-tree', '-S', '-m', 'Trial', await git.text(['mktree'], { input: '', env })], { env });
  }).catch((error) => {
    const remedy = 'Make "git commit -S" work without a prompt, or turn commit.gpgSign off for this repository.';
    throw refuse(`commit.gpgSign is set, but a commit cannot be signed: ${messageOf(error)}`, remedy);
  });
}
