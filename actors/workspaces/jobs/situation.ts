import { dirname, join } from 'node:path';
import type { Agent } from '../../../plan/agents.js';
import { isolationOfAgent } from '../../../plan/isolation.js';
import { knownProgramIn } from '../../agents/acp/command.js';
import { hiddenFoldersOf } from '../../checks/hidden.js';
import { isWithin } from '../../globs.js';
import type { Job, Terms } from '../../jobs/folder.js';
import type { RepoContext } from '../../repo-context.js';
import type { Situation } from '../../sandbox/profile/index.js';
import { providedPaths } from '../dependencies/installed.js';
import { findLinks } from '../dependencies/links.js';
import { credentialsFileOf } from '../git/jobs-git.js';
import { usersSettings } from '../git/settings.js';
import { allWorktrees, ownFolderOf, type Worktree } from '../record.js';
import { rootsOf } from '../view/checkouts.js';
import { withheldEnvFiles } from './env-files.js';

/** Where a job runs, and in what capacity. */
export interface Placement {
  worktree: Worktree;
  /** The commit that the work there is measured from. */
  base: string;
  terms: Terms;
  /** An executor or a reviewer. `null` is the command of a `run` task. */
  agent?: Agent | null;
  trust?: Situation['trust'];
}

export const isolationIn = (ctx: RepoContext, { terms, agent }: Placement) =>
  agent ? isolationOfAgent(ctx.plan, agent) : terms.isolation;

function programOf(agent: Agent): Situation['program'] {
  if ('command' in agent) return undefined;
  if ('program' in agent) return { name: agent.program, choices: [agent.model] };
  return { name: knownProgramIn(agent.acp), choices: [agent.model, agent.acp, ...agent.args] };
}

/** Gathers what the rules of a job's sandbox are made from. */
export async function situationOf(ctx: RepoContext, job: Job, placement: Placement): Promise<Situation> {
  const { git, allRepos } = ctx;
  const { worktree, agent, trust } = placement;
  const { root, commonDir } = git.repository;
  const { secretFiles, localRemotes } = await usersSettings(git);
  const folder = ctx.jobs.folderOf(job.key);
  const hidden = hiddenFoldersOf(ctx);
  const links = (await findLinks(ctx)).filter(isWithin(providedPaths(worktree)));
  const isolation = isolationIn(ctx, placement);
  return {
    isolation,
    env: job.env,
    workspace: worktree.path,
    jobFolder: agent === undefined ? undefined : folder,
    jobsRoot: join(ctx.runFolder, 'jobs'),
    hidden: hidden.length > 0 ? [...hidden, ctx.worktrees] : [],
    ownFolder: ownFolderOf(worktree),
    ashoreHome: dirname(ctx.slots),
    checkouts: [...rootsOf(git), ...allRepos.map((each) => each.root)],
    gitDirs: [commonDir, ...allRepos.map((each) => each.git)],
    remotes: localRemotes,
    links: links.map((path) => join(root, path)),
    secretFiles:
      secretFiles.length > 0
        ? [
            ...secretFiles,
            ...allWorktrees(ctx).map((each) => ({ path: credentialsFileOf({ own: ownFolderOf(each) }), text: '' })),
          ]
        : [],
    envFiles: isolation.profile === 'strict' ? await withheldEnvFiles(ctx, links) : [],
    program: agent ? programOf(agent) : undefined,
    isReadOnly: job.agent && 'acp' in job.agent && job.agent.acp.access === 'read',
    trust,
  };
}
