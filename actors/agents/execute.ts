import type { InputOf } from '../../machines/effects.js';
import type { Execution } from '../../machines/execution.js';
import { lockFolders } from '../jobs/named-locks.js';
import { quoted } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import type { Unplaced } from '../workspaces/jobs/confine.js';
import { runExecutor } from '../workspaces/jobs/executor.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { locate, saveWorktree } from '../workspaces/record.js';
import { briefOf } from './brief.js';
import type { AgentRun } from './order.js';
import { attemptVariables, packetOf } from './packet.js';
import { cutRepeatedNotes } from './repeated-notes.js';
import { resultOf } from './result.js';
import { requireAgent, runAgent } from './run-agent.js';
import { runCommand } from './run-command.js';

/** Runs a task's executor, or reattaches to the running one. */
export async function execute(
  ctx: RepoContext,
  { key, allowance, ...assignment }: InputOf<'execute'>,
): Promise<Execution> {
  const task = ctx.task(assignment.task);
  const { worktree, condition } = locate(ctx, assignment.workspace);
  if (!ctx.jobs.hasStarted(key) && condition !== 'missing')
    saveWorktree({ ...worktree, unsaved: { key, start: assignment.start } });
  if (!ctx.jobs.hasStarted(key)) cutRepeatedNotes(ctx.jobs.folderOf(key), assignment);

  const { workspace, start: work, attempt, role } = assignment;
  const told = attemptVariables(task.id, attempt, role);
  const portable = { workspace, work, install: 'either', label: task.on, told, bringsChanges: true } as const;
  const job = { key, env: told, timeout: task.timeout, locks: lockFolders(ctx.git.repository, task.lock), portable };
  const placement = { worktree, base: work.base, terms: termsOf(ctx, key) };
  const packet = packetOf(ctx, task, assignment);
  if (assignment.agent === null) {
    const command = task.run ?? 'false';
    const start = (unplaced: Unplaced) => runExecutor(ctx, unplaced, { ...placement, agent: null });
    const about = { name: quoted(command), packet, cwd: worktree.path };
    return executionFrom(await runCommand(ctx, { ...job, command }, about, start));
  }

  const ran = await runAgent(ctx, {
    ...job,
    placement,
    agent: requireAgent(ctx, assignment.agent),
    name: 'the executor',
    access: 'edit',
    allowance,
    idle: task.idle,
    conversation: assignment.conversation,
    compose: async (how) => ({ prompt: briefOf(ctx, assignment, how), packet }),
  });
  return executionFrom(ran);
}

export function executionFrom({ ending, answer, spend, conversation, summary, host, denials }: AgentRun): Execution {
  const { blocked, question, assumptions, unreadable, ...said } = resultOf(answer);
  const endedItself = ending.kind === 'finished' || (ending.kind === 'failed' && ending.source === 'executor');
  const failed = (title: string, evidence: string) =>
    ({ kind: 'failed', source: 'executor', failure: { title, evidence } }) as const;
  let outcome: Execution['outcome'] = ending;
  if (endedItself && blocked) outcome = { kind: 'gaveUp', why: blocked };
  else if (endedItself && question) outcome = { kind: 'asked', question };
  else if (ending.kind === 'finished' && unreadable)
    outcome = failed(`the executor's result cannot be read: ${unreadable}`, summary);
  else if (ending.kind === 'finished' && host?.nested.length) {
    const title = `the changes in ${host.nested.join(', ')} are in a repository of their own, so no commit can hold them`;
    outcome = failed(title, `They are kept on ${host.name}, in ${host.cwd}.`);
  }
  const account = said.subject || said.summary ? said : undefined;
  return { outcome, spend, conversation, summary, account, denials, assumptions: assumptions?.slice(0, 50) ?? [] };
}
