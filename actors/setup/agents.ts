import { existsSync } from 'node:fs';
import { type Agent, programs } from '../../plan/agents.js';
import { requireInstalled } from '../agents/installed.js';
import { adapters } from '../agents/programs/index.js';
import { isOnPath } from '../environment.js';
import { jobFiles } from '../jobs/folder.js';
import { describeEnd, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { requireSandbox } from '../sandbox/probe.js';
import { place } from '../workspaces/jobs/confine.js';
import type { Placement } from '../workspaces/jobs/situation.js';
import { firstProgram } from './first-program.js';
import { failure, fine, type Observation } from './observation.js';

export const installedPrograms = () => programs.filter(isOnPath);

async function probe(ctx: RepoContext, key: string, placement: Placement, command: string) {
  const { jobs, git } = ctx;
  const unplaced = { key, command, timeout: 60 };
  // With no commit there is no worktree, and the program can still be asked.
  const job = existsSync(placement.worktree.path)
    ? await place(ctx, unplaced, placement)
    : { ...unplaced, cwd: git.repository.root, env: ctx.env };
  const end = await jobs.run(job);
  const output = tailOf(jobFiles(jobs.folderOf(job.key)).log, 2000);
  return { output, problem: end.how === 'exited' && end.exit === 0 ? undefined : describeEnd(job, end) };
}

/** Asks a program for its version. A `command` agent would treat any call as work, so it is only looked up. */
export async function observeAgent(
  ctx: RepoContext,
  agent: Agent,
  key: string,
  given: Placement,
): Promise<Observation> {
  // A missing sandbox is reported by itself.
  const hasSandbox = await requireSandbox(ctx.plan, [agent]).then(
    () => true,
    () => false,
  );
  const placement = hasSandbox ? { ...given, agent } : given;
  if ('command' in agent) {
    const first = firstProgram(agent.wrap ?? agent.command);
    if (!first || !(await probe(ctx, key, placement, first.test)).problem) {
      const what = first ? 'was not started' : 'was neither looked for nor started';
      return fine('agent', `${agent.name} is a command, and ${what}. What it costs is its own affair.`);
    }
    const { word } = first;
    const remedy = word.includes('/') ? 'Make it executable, and commit it or name it under "copy".' : 'Install it.';
    return failure('agent', `The agent "${agent.name}" starts ${word}, which cannot be run in a worktree.`, remedy);
  }

  requireInstalled([agent]);
  const { output, problem } = await probe(
    ctx,
    key,
    placement,
    `${agent.wrap?.trim() ?? 'exec'} ${agent.program} --version`,
  );
  if (problem) {
    const remedy = agent.wrap ? 'Correct its "wrap".' : `Install it again: ${adapters[agent.program].install}`;
    return failure('agent', `${agent.name}: \`${agent.program} --version\` ${problem}.`, remedy, output);
  }
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(output)?.[0] ?? 'of an unknown version';
  return fine('agent', `${agent.name === agent.program ? '' : `${agent.name} is `}${agent.program} ${version}`);
}
