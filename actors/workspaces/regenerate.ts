import type { InputOf, OutputOf } from '../../machines/effects.js';
import { inShell } from '../../plan/shell.js';
import { commitTree, workAt, workRef } from '../git/commits.js';
import { asFields } from '../git/git.js';
import type { Job } from '../jobs/folder.js';
import { setbackUnlessOk } from '../jobs/report.js';
import { partOf } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from './checkout.js';
import { generatorsOf } from './generators.js';
import { inside } from './git/tree.js';
import { prepareForJobs } from './prepare.js';
import { locate, workspaceOf } from './record.js';
import { runCommands } from './run-commands.js';

/** Runs the commands as one job, so that each sees the output of those before it. */
const generateOnWorker: typeof runCommands = async (ctx, worktree, work, key, commands, what) => {
  const job: Job = {
    key: `${key}1`,
    command: commands.map((command) => inShell('sh', command)).join(' && '),
    cwd: worktree.path,
    env: {},
    timeout: ctx.plan.timeout * commands.length,
    portable: { workspace: workspaceOf(worktree), work, install: 'base', bringsChanges: true },
  };
  const setback = setbackUnlessOk(job, ctx.jobs.folderOf(job.key), await ctx.jobs.run(job), what);
  // The job's changes arrived as a commit. Turn them back into uncommitted changes.
  if (!setback) await ctx.git.text(['read-tree', '--reset', work.tree], inside(ctx, worktree));
  return setback;
};

/** Runs the commands that make these `generated` files, and commits those files and nothing else. */
export async function regenerate(
  ctx: RepoContext,
  { key, workspace, work, paths }: InputOf<'regenerate'>,
): Promise<OutputOf<'regenerate'>> {
  const made = await workAt(ctx.git, workRef(ctx, key));
  if (made) return { kind: 'made', work: made };

  // `setup` runs on the base, because on the merge its outdated lockfile would make it fail.
  const request = { key, workspace, work: { ...work, commit: work.base, tree: work.baseTree }, resume: true };
  const prepared = await prepareForJobs(ctx, request);
  if (prepared.kind !== 'ready') return prepared;

  const { worktree } = locate(ctx, workspace);
  const part = partOf(key, 'generate');
  if (!ctx.jobs.hasStarted(`${part}1`)) await checkOut(ctx, worktree, work.commit);
  const { commands, isMade } = generatorsOf(ctx.plan, paths);
  const generate = ctx.jobs.isRemote && commands.length > 0 ? generateOnWorker : runCommands;
  const setback = await generate(ctx, worktree, work, part, commands, 'the generator');
  if (setback) return setback;

  const options = inside(ctx, worktree);

  const changed = await ctx.git.fields(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], options);
  const input = asFields(changed.filter(isMade));
  await ctx.git.text(['update-index', '--add', '--remove', '-z', '--stdin'], { ...options, input });
  return { kind: 'made', work: await commitTree(ctx, key, await ctx.git.text(['write-tree'], options), work) };
}
