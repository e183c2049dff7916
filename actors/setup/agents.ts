import { existsSync } from 'node:fs';
import { type Agent, programs } from '../../plan/agents.js';
import { requireInstalled } from '../agents/installed.js';
import { launchOf } from '../agents/launch.js';
import { adapters } from '../agents/programs/index.js';
import { isOnPath } from '../environment.js';
import { jobFiles } from '../jobs/folder.js';
import { describeDenials, describeEnd, succeeded, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { requireSandbox } from '../sandbox/probe.js';
import { place, type Unplaced } from '../workspaces/jobs/confine.js';
import type { Placement } from '../workspaces/jobs/situation.js';
import { firstProgram } from './first-program.js';
import { failure, fine, type Observation, warning } from './observation.js';

export const installedPrograms = () => programs.filter(isOnPath);

async function probe(ctx: RepoContext, key: string, placement: Placement, launch: Omit<Unplaced, 'key' | 'timeout'>) {
  const { jobs, git } = ctx;
  const unplaced = { ...launch, key, timeout: 60 };
  // With no commit there is no worktree, and the program can still be asked.
  const job = existsSync(placement.worktree.path)
    ? await place(ctx, unplaced, placement)
    : { ...unplaced, cwd: git.repository.root, env: { ...ctx.env, ...launch.env } };
  const end = await jobs.run(job);
  const output = tailOf(jobFiles(jobs.folderOf(job.key)).log, 2000);
  return { end, output, problem: succeeded(end) ? undefined : describeEnd(job, end) };
}

/** Opens a session and chooses its model, which tries the login too. With no prompt, that costs nothing. */
async function observeAcp(ctx: RepoContext, agent: Agent, key: string, placement: Placement): Promise<Observation> {
  const launch = launchOf({ agent, access: 'edit' }, placement.worktree.path, ctx.jobs.folderOf(key), undefined);
  const { end, output, problem } = await probe(ctx, key, placement, launch);
  const { trouble, hasSucceeded, message } = end.transcript ?? {};
  if (hasSucceeded) return fine('agent', `${agent.name} is ${message}`);
  const said = `${agent.name}: ${trouble?.message ?? problem}`;
  const evidence = [output, describeDenials(end.denials)].filter(Boolean).join('\n');
  if (trouble?.kind === 'login') return failure('agent', said, `Log in: ${trouble.remedy}`, evidence);
  if (trouble?.kind === 'unusable') return failure('agent', said, `${trouble.remedy}.`, evidence);
  const isPassing = trouble?.kind === 'limit' || trouble?.kind === 'fault';
  return (isPassing ? warning : failure)('agent', said, 'Try again: ashore doctor', evidence);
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
    if (!first || !(await probe(ctx, key, placement, { command: first.test })).problem) {
      const what = first ? 'was not started' : 'was neither looked for nor started';
      return fine('agent', `${agent.name} is a command, and ${what}. What it costs is its own affair.`);
    }
    const { word } = first;
    const remedy = word.includes('/') ? 'Make it executable, and commit it or name it under "copy".' : 'Install it.';
    return failure('agent', `The agent "${agent.name}" starts ${word}, which cannot be run in a worktree.`, remedy);
  }

  requireInstalled([agent]);
  if ('acp' in agent) return observeAcp(ctx, agent, key, placement);
  const { output, problem } = await probe(ctx, key, placement, {
    command: `${agent.wrap?.trim() ?? 'exec'} ${agent.program} --version`,
  });
  if (problem) {
    const remedy = agent.wrap ? 'Correct its "wrap".' : `Install it again: ${adapters[agent.program].install}`;
    return failure('agent', `${agent.name}: \`${agent.program} --version\` ${problem}.`, remedy, output);
  }
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(output)?.[0] ?? 'of an unknown version';
  return fine('agent', `${agent.name === agent.program ? '' : `${agent.name} is `}${agent.program} ${version}`);
}
