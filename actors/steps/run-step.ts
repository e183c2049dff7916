import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StepRun } from '../../machines/steps/context.js';
import { withSandbox } from '../../plan/isolation.js';
import type { Task } from '../../plan/plan.js';
import type { AgentRun } from '../agents/order.js';
import { otherReposIn } from '../agents/other-repos.js';
import { attemptVariables, describeTask, toldOf } from '../agents/packet.js';
import { requireAgent, runAgent } from '../agents/run-agent.js';
import { runCommand } from '../agents/run-command.js';
import { workAt } from '../git/commits.js';
import { jobFiles, readEnd, readTranscript } from '../jobs/folder.js';
import { isUnrunnableExit, quoted, shellErrorIn, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { type Diff, writeDiff } from '../reviews/review-input.js';
import { schemaFor } from '../reviews/verdict.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { scrub } from '../secrets/scrub.js';
import { trust } from '../workspaces/git/jobs-git.js';
import { usersSettings } from '../workspaces/git/settings.js';
import { treeOf } from '../workspaces/git/tree.js';
import { place } from '../workspaces/jobs/confine.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { locate } from '../workspaces/record.js';
import { stepBrief } from './brief.js';
import type { StepOrder } from './order.js';
import { longestSummary, outcomeOf } from './outcome.js';

/** The task's change as the step is shown it. There is none at `start`, or if the task landed with no change. */
async function changeOf(ctx: RepoContext, { step, work, task }: StepOrder) {
  if (step.at === 'accept') return work;
  const landed = step.at === 'start' ? undefined : step.at === 'landed' ? work.commit : ctx.landedAs(task);
  return landed === undefined ? undefined : workAt(ctx.git, landed);
}

export const stepVariables = (task: Task, { step, work, attempt }: StepOrder) => ({
  ...attemptVariables(task.id, attempt, 'step'),
  ASHORE_STEP: step.id,
  ASHORE_COMMIT: work.commit,
});

export function packetOf(ctx: RepoContext, task: Task, order: StepOrder, base: string, diff: Diff | undefined) {
  const { step, work, attempt, notes, earlier } = order;
  return {
    task: describeTask(task),
    ...otherReposIn(ctx, task),
    context: ctx.plan.context,
    role: 'step',
    step: { id: step.id, at: step.at },
    attempt,
    base,
    commit: work.commit,
    candidate: step.at === 'start' ? null : work.commit,
    diff: diff?.file,
    summary: ctx.wordsOf(task.id).summary,
    steps: earlier.map(({ id, outcome, commit, summary }) => ({ id, outcome, commit, summary })),
    findings: [],
    ...toldOf(notes),
  };
}

/** Runs a step's command, function or agent, or reattaches to the running one. */
export async function runStep(ctx: RepoContext, order: StepOrder): Promise<StepRun> {
  const { key, step, work, workspace, allowance } = order;
  const task = ctx.task(order.task);
  const folder = ctx.jobs.folderOf(key);
  const files = jobFiles(folder);
  const change = await changeOf(ctx, order);
  const base = change?.base ?? work.commit;
  let diff: Diff | undefined;
  if (!ctx.jobs.hasStarted(key)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(files.step, step.id);
    diff = change && (await writeDiff(ctx, join(folder, 'change.diff'), [change.base, change.commit, '--']));
  }

  const { worktree } = locate(ctx, workspace);
  const usual = termsOf(ctx, key, task.id);
  const terms = { ...usual, isolation: withSandbox(usual.isolation, step.sandbox) };
  const placement = { worktree, base, terms };
  const told = stepVariables(task, order);
  const portable = { workspace, work: { ...work, base }, install: 'commit', told, terms } as const;
  const job = { key, env: told, timeout: step.timeout ?? task.timeout, portable };
  const packet = packetOf(ctx, task, order, base, diff);

  const agent = order.agent === null ? undefined : requireAgent(ctx, order.agent);
  let ran: AgentRun;
  if (agent) {
    ran = await runAgent(ctx, {
      ...{ ...job, placement, agent, allowance, idle: task.idle, conversation: null },
      ...{ name: `the step "${step.id}"`, access: 'read', isJudging: step.at === 'accept', schema: schemaFor('judge') },
      compose: async ({ byFile }) => ({ prompt: stepBrief(ctx, task, order, diff, byFile), packet }),
    });
  } else {
    const command = step.run ?? 'true';
    // Unless it is confined as an agent's code is, it may be there to push or to sign.
    if (terms.isolation.profile !== 'strict' && !ctx.jobs.hasStarted(key))
      trust(treeOf(ctx, worktree), await usersSettings(ctx.git));
    const name = `the step "${step.id}", ${quoted(command)},`;
    ran = await runCommand(ctx, { ...job, command }, { name, packet, cwd: worktree.path }, async (unplaced) =>
      scrub(ctx, key, await ctx.jobs.run(await place(ctx, unplaced, { ...placement, agent: null }))),
    );
  }

  const message = readTranscript(folder)?.message?.trim().slice(0, longestSummary);
  const words = message ?? (step.at === 'start' || agent ? tailOf(files.log, longestSummary) : '');
  const needsVerdict = step.at === 'accept' && agent !== undefined && !('command' in agent);
  const isUnrunnable = step.at === 'accept' && isUnrunnableExit(readEnd(folder)?.exit);
  const refusal = isUnrunnable ? shellErrorIn(files.log) : undefined;
  const outcome = outcomeOf(step, ran, { words, needsVerdict, refusal, log: files.log });
  return { outcome: maskAll(outcome, await secretsOf(ctx)), spend: ran.spend };
}
