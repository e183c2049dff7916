import { mkdirSync } from 'node:fs';
import type { InputOf } from '../../machines/effects.js';
import type { Assignment, Execution, Note } from '../../machines/execution.js';
import type { Task } from '../../plan/plan.js';
import { replaceJson } from '../files.js';
import { type JobEnd, jobFiles } from '../jobs/folder.js';
import { lockFolders } from '../jobs/named-locks.js';
import { describeEnd, failureOf, quoted, setbackOf, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import type { Unplaced } from '../workspaces/jobs/confine.js';
import { runExecutor } from '../workspaces/jobs/executor.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { locate, saveWorktree } from '../workspaces/record.js';
import { briefOf, checksFor } from './brief.js';
import { otherReposIn } from './other-repos.js';
import { cutRepeatedNotes } from './repeated-notes.js';
import { readAnswer, resultOf, usageIn } from './result.js';
import { type AgentRun, requireAgent, runAgent } from './run-agent.js';

export const describeTask = ({ id, title, prompt, run, files, requires, forbids, requirements }: Task) => ({
  id,
  title,
  prompt,
  run,
  files,
  requires,
  forbids,
  requirements,
});

export const attemptVariables = (task: string, attempt: number, role: string) => ({
  ASHORE_TASK: task,
  ASHORE_ATTEMPT: String(attempt),
  ASHORE_ROLE: role,
});

/** What a person has told the task's executor, as a packet has it. */
export const toldOf = (notes: Note[]) => ({
  answers: notes.filter(({ kind }) => kind === 'answer').map(({ question, text }) => ({ question, answer: text })),
  notes: notes.filter(({ kind }) => kind !== 'answer').map(({ text }) => text),
});

export function packetOf(
  ctx: RepoContext,
  task: Task,
  { role, attempt, start, findings, notes, outlines }: Assignment,
) {
  return {
    task: describeTask(task),
    ...otherReposIn(ctx, task),
    context: ctx.plan.context,
    role,
    attempt,
    base: start.base,
    candidate: start.commit === start.base ? null : start.commit,
    checks: checksFor(ctx, task).filter(({ hidden }) => !hidden),
    findings,
    outlines,
    ...toldOf(notes),
  };
}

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

/** Runs the command of a `run` task or of a step. Like an agent it can write a result, but it has no prompt, price or idle limit. */
export async function runCommand(
  ctx: RepoContext,
  given: Unplaced,
  { name, packet, cwd }: { name: string; packet: object; cwd: string },
  start: (job: Unplaced) => Promise<JobEnd>,
): Promise<AgentRun> {
  const folder = ctx.jobs.folderOf(given.key);
  const files = jobFiles(folder);
  if (!ctx.jobs.hasStarted(given.key)) {
    mkdirSync(folder, { recursive: true });
    replaceJson(files.packet, maskAll(packet, await secretsOf(ctx)));
  }
  const env = { ...given.env, ASHORE_PACKET: files.packet, ASHORE_RESULT: files.result };
  const job = { ...given, env, cwd };
  const end = await start(job);
  const answer = readAnswer(files.result) ?? {};
  const { usd, tokens, retryAfterMs } = usageIn(answer);
  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault' && retryAfterMs !== undefined) setback.fault.retryAfter = retryAfterMs;

  const source = end.how === 'timeout' ? 'timeout' : 'executor';
  const isFine = end.how === 'exited' && end.exit === 0;
  return {
    ending:
      setback ??
      (isFine
        ? { kind: 'finished' }
        : { kind: 'failed', source, failure: failureOf(job, folder, end, `${name} ${describeEnd(job, end)}`) }),
    spend:
      usd === undefined && tokens === undefined
        ? null
        : { model: 'run', usd: usd ?? null, tokens: tokens ?? 0, isEstimate: false },
    answer,
    conversation: null,
    summary: tailOf(files.log, 600),
    host: end.host,
    denials: end.denials,
  };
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
