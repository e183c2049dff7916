import { existsSync } from 'node:fs';
import { runCheck } from '../../actors/checks/run.js';
import { describeDenials, quoted } from '../../actors/jobs/report.js';
import { observeAgent } from '../../actors/setup/agents.js';
import { observeBilling } from '../../actors/setup/billing.js';
import { observeDisk } from '../../actors/setup/disk.js';
import { observeHooks } from '../../actors/setup/hooks.js';
import { failure, fine, type Observation, warning } from '../../actors/setup/observation.js';
import { observeSandbox } from '../../actors/setup/sandbox.js';
import { observeUncommitted } from '../../actors/setup/uncommitted.js';
import { expectationsOf, type ListedCheck, planChecks } from '../../machines/check/selection.js';
import type { Setback } from '../../machines/effects.js';
import { cannotPass } from '../../machines/fault.js';
import type { Failure, Work } from '../../machines/values.js';
import type { Agent } from '../../plan/agents.js';
import { checksIn, type Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import type { Examine } from './doctor-git.js';
import type { ScratchWorktree } from './scratch-worktree.js';

const failureIn = (setback: Setback): Failure =>
  setback.kind === 'failed'
    ? setback.failure
    : { title: setback.kind === 'fault' ? setback.fault.message : 'it was interrupted', evidence: '' };

function describeSetup({ ctx, worktree }: ScratchWorktree): string {
  if (ctx.plan.setup.length === 0) return 'The plan has none.';
  const because = worktree.installed?.unsharedBecause;
  const reuse = because
    ? `Each worktree runs it anew, because ${because}.`
    : 'Further worktrees get a copy of the packages.';
  return `${ctx.plan.setup.map(quoted).join(', ')}. ${reuse}`;
}

/** `ahead` are the tasks whose work is yet to be done. */
export async function examineWorktree(scratch: ScratchWorktree, start: Work, ahead: Task[], examine: Examine) {
  const { plan } = scratch.ctx;
  const isReady = await examine('setup', async () => {
    const outcome = await scratch.prepare(start);
    const supplies = [...scratch.warnings.values()].map((each) => warning('files', each, 'Correct the plan.'));
    if (outcome.kind === 'ready') return [...supplies, fine('setup', describeSetup(scratch))];
    const { title, evidence } = failureIn(outcome);
    const remedy = 'Correct "setup". A worktree has only committed files, and those that "copy" or "link" names.';
    return [...supplies, (plan.baseMayFail ? warning : failure)('setup', title, remedy, evidence)];
  });

  const checks = planChecks(plan, 'candidate');
  for (const [index, check] of (isReady ? checks : []).entries())
    await examine('check', () => observeCheck(scratch, start, check, index === 0), `running ${quoted(check.run)}`);
  if (isReady) await examine('check', () => observeOwnChecks(scratch, start, ahead));

  const { path } = scratch.worktree;
  if (!existsSync(path)) return;
  await examine('files', () => observeUncommitted(scratch.ctx, path, start.commit));
  await examine('disk', () => observeDisk(plan, path));
  if (isReady)
    await examine('hooks', () =>
      observeHooks(scratch.ctx, {
        run: scratch.run,
        key: scratch.nextKey(),
        workspace: scratch.workspace,
        base: start,
      }),
    );
}

const mostTasksTried = 50;

/** Checks that pass before a task's work would pass without it too. */
async function observeOwnChecks(scratch: ScratchWorktree, work: Work, tasks: Task[]): Promise<Observation[]> {
  const { ctx, workspace } = scratch;
  const passes = new Map<string, boolean>();
  async function allPass(task: Task): Promise<boolean> {
    for (const own of checksIn(task)) {
      const check = { ...own, origin: 'task' as const, owner: task.id, timeout: own.timeout ?? task.timeout };
      const name = JSON.stringify([expectationsOf(check), task.env]);
      if (!passes.has(name)) {
        const result = await runCheck(ctx, { key: scratch.nextKey(), workspace, work, check, isFirst: false });
        passes.set(name, result.kind === 'ran' && !result.evidence.failure);
      }
      if (!passes.get(name)) return false;
    }
    return true;
  }
  const proveNothing: string[] = [];
  for (const task of tasks.filter((each) => checksIn(each).length > 0).slice(0, mostTasksTried))
    if (!task.verify.some(({ failsOnBase }) => failsOnBase) && (await allPass(task))) proveNothing.push(task.id);
  if (proveNothing.length === 0) return [];
  const message = `The own checks of ${listed(proveNothing)} all pass before the work is done, so they cannot show that it was.`;
  return [
    warning(
      'check',
      message,
      'Add a check that fails today. If the task is to write that test, mark it "failsOnBase: true".',
    ),
  ];
}

async function observeCheck(
  scratch: ScratchWorktree,
  work: Work,
  check: ListedCheck,
  isFirst: boolean,
): Promise<Observation> {
  const { ctx, workspace } = scratch;
  for (let tries = 0; ; tries++) {
    const key = scratch.nextKey();
    const result = await runCheck(ctx, { key, workspace, work, check, isFirst: isFirst && tries === 0 });
    if (result.kind !== 'ran') {
      const { title } = failureIn(result);
      return cannotPass(title)
        ? failure('check', title, 'Correct "services" in the plan.')
        : warning('check', title, 'Try again: ashore doctor');
    }
    const { failure: failed, denials } = result.evidence;
    if (!failed && denials)
      return warning(
        'check',
        `${quoted(check.run)} passes on the base, although the sandbox held it back.`,
        describeDenials(denials),
      );
    if (!failed && tries === 0) return fine('check', `${quoted(check.run)} passes on the base.`);
    if (!failed) return warning('check', `${quoted(check.run)} passed only on a retry.`, 'Make it steady.');
    if (tries < check.retries) continue;
    const message = `On the base, ${failed.title}.`;
    if (ctx.plan.baseMayFail)
      return warning('check', message, '"baseMayFail" is set, so the first task must make it pass.', failed.evidence);
    const remedy =
      'Commit a fix, or add what it lacks to "setup" or "copy". If a task is to fix it, set "baseMayFail: true".';
    return failure('check', message, remedy, failed.evidence);
  }
}

export async function examineAgents(
  scratch: ScratchWorktree,
  agents: Agent[],
  start: Work | undefined,
  examine: Examine,
) {
  const { ctx } = scratch;
  const placement = scratch.placement(start?.base ?? '');
  const env = { ...ctx.env, ...ctx.plan.env };
  await examine('sandbox', () => observeSandbox(ctx.plan, agents));
  const bills = new Map<string, Observation>();
  for (const agent of new Map(agents.map((each) => [each.name, each])).values()) {
    await examine('agent', () => observeAgent(ctx, agent, scratch.nextKey(), placement));
    if (!('program' in agent)) continue;
    const bill = observeBilling(agent.program, agent.model, env);
    if (agent.wrap) bill.message += ` The "wrap" of ${agent.name} may change that.`;
    bills.set(bill.message, bill);
  }
  await examine('billing', async () => [...bills.values()]);
}
