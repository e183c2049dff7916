import { isAbsolute, relative } from 'node:path';
import type { InputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import type { Consultation } from '../../machines/reading/context.js';
import type { Remark } from '../../machines/review/context.js';
import type { Work } from '../../machines/values.js';
import { defaultIdle } from '../../plan/limits.js';
import { shownAs, waveOf } from '../../plan/waves.js';
import { attemptVariables, describeTask } from '../agents/packet.js';
import { requireAgent, runAgent } from '../agents/run-agent.js';
import { resolveAll } from '../git/commits.js';
import type { RepoContext } from '../repo-context.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { locate } from '../workspaces/record.js';
import { judgeBrief, reviewBrief } from './brief.js';
import { type ReviewInput, reviewInputOf } from './review-input.js';
import { answerFrom, schemaFor } from './verdict.js';

const names = { review: 'the reviewer', skeptic: 'the skeptic', critic: 'the critic' };

export function packetOf(
  { plan }: RepoContext,
  order: InputOf<'consult'>,
  { tasks, diff, diffSince, checks }: ReviewInput,
) {
  const { key, role, lens, cycle, threshold, work, findings, assumptions, earlierCommit } = order;
  const wave = waveOf(ownerOf(key));
  return {
    task: wave === undefined && tasks[0] ? describeTask(tasks[0]) : { id: shownAs(ownerOf(key)) },
    ...(wave !== undefined && { wave, tasks: tasks.map(describeTask) }),
    context: plan.context,
    role,
    lens,
    cycle,
    threshold,
    base: work.base,
    candidate: work.commit,
    checks,
    findings,
    assumptions,
    answers: [],
    reason: order.plea,
    diff: diff.file,
    earlierCommit,
    diffSince: diffSince?.file,
  };
}

/** Makes each remark's path relative to the repository, and sets `isPlaced` if that file exists. */
async function locateFiles(
  ctx: RepoContext,
  remarks: Remark[],
  { base, commit }: Work,
  cwd: string,
): Promise<Remark[]> {
  const located = remarks.map((remark) =>
    remark.file && isAbsolute(remark.file) ? { ...remark, file: relative(cwd, remark.file) } : remark,
  );
  const revisions = located.flatMap(({ file }) =>
    [commit, base].map((side) => (file && !/^\.\.|[\r\n\0]/.test(file) ? `${side}:${file}` : '-')),
  );
  const found = await resolveAll(ctx.git, revisions);
  return located.map((remark, index) => ({ ...remark, isPlaced: Boolean(found[2 * index] ?? found[2 * index + 1]) }));
}

/** Runs a reviewer, skeptic or critic, or reattaches to the running one. Only its result counts, not its output. */
export async function consult(ctx: RepoContext, order: InputOf<'consult'>): Promise<Consultation> {
  const { key, role, work, lens } = order;
  const agent = requireAgent(ctx, order.agent);
  const { worktree } = locate(ctx, order.workspace);
  const owner = ownerOf(key);
  const isJudge = order.plea !== undefined;
  const { timeout, idle = defaultIdle } = waveOf(owner) === undefined ? ctx.task(owner) : ctx.plan;
  const told = { ...attemptVariables(shownAs(owner), order.cycle, role), ASHORE_LENS: lens ?? '' };
  const ran = await runAgent(ctx, {
    key,
    agent,
    name: isJudge ? 'the judge' : names[role],
    access: 'read',
    isJudging: true,
    allowance: order.allowance,
    schema: schemaFor(isJudge ? 'judge' : role),
    conversation: order.conversation,
    placement: { worktree, base: work.base, terms: termsOf(ctx, key) },
    env: told,
    portable: { workspace: order.workspace, work, install: 'commit', told },
    timeout,
    idle,
    async compose({ byFile }) {
      const reviewInput = await reviewInputOf(ctx, order);
      const prompt = (isJudge ? judgeBrief : reviewBrief)(ctx, order, reviewInput, byFile);
      return { prompt, packet: packetOf(ctx, order, reviewInput) };
    },
  });
  const { ending, spend, conversation, host } = ran;
  if (ending.kind !== 'finished' && ending.kind !== 'failed') return { outcome: ending, spend, conversation };

  // What a reviewer wrote before it crashed is not its verdict.
  const answer = ending.kind === 'failed' ? ending.failure.title : answerFrom(role, ran.answer);
  if (typeof answer === 'string') return { outcome: { kind: 'silent', message: answer }, spend, conversation };
  const findings = await locateFiles(ctx, answer.findings, work, host?.cwd ?? worktree.path);
  return { outcome: { kind: 'answered', answer: { ...answer, findings } }, spend, conversation };
}
