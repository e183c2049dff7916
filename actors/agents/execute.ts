import { mkdirSync } from 'node:fs';
import type { InputOf } from '../../machines/effects.js';
import type { Assignment, Execution } from '../../machines/execution.js';
import { findAgent } from '../../plan/agents.js';
import type { Task } from '../../plan/plan.js';
import { replaceJson } from '../files.js';
import { type Job, jobFiles } from '../jobs/folder.js';
import { describeEnd, failureOf, quoted, setbackOf, tailOf } from '../jobs/report.js';
import type { Site } from '../repo-context.js';
import { locate, saveWorktree } from '../workspaces/record.js';
import { environmentIn } from '../workspaces/slots.js';
import { briefOf, checksFor } from './brief.js';
import { neighboursIn } from './other-repos.js';
import { readAnswer, resultOf, usageIn } from './result.js';
import { type AgentRun, runAgent } from './run-agent.js';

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

export function packetOf(site: Site, task: Task, { role, attempt, start, findings, notes }: Assignment) {
  const { plan } = site;
  return {
    task: describeTask(task),
    ...neighboursIn(site, task),
    context: plan.context,
    role,
    attempt,
    base: start.base,
    candidate: start.commit === start.base ? null : start.commit,
    checks: checksFor(site, task),
    findings,
    answers: notes.filter(({ kind }) => kind === 'answer').map(({ question, text }) => ({ question, answer: text })),
    notes: notes.filter(({ kind }) => kind !== 'answer').map(({ text }) => text),
  };
}

/** Runs a task's executor, or adopts the one that is running, and reports how it ended. */
export async function execute(site: Site, { key, allowance, ...assignment }: InputOf<'execute'>): Promise<Execution> {
  const task = site.task(assignment.task);
  const { worktree, condition } = locate(site, assignment.workspace);
  if (!site.jobs.hasStarted(key) && condition !== 'missing')
    saveWorktree({ ...worktree, unsaved: { key, start: assignment.start } });

  const { workspace, start: work, attempt, role } = assignment;
  const told = { ASHORE_TASK: task.id, ASHORE_ATTEMPT: String(attempt), ASHORE_ROLE: role };
  const env = { ...environmentIn(site, worktree, work.base), ...told };
  const portable = { workspace, work, install: 'either', label: task.on, told, bringsChanges: true } as const;
  const place = { key, cwd: worktree.path, env, timeout: task.timeout, portable };
  const packet = packetOf(site, task, assignment);
  if (assignment.agent === null)
    return executionFrom(await runCommand(site, { ...place, command: task.run ?? 'false' }, packet));

  const agent = findAgent(site.plan, assignment.agent);
  if (!agent) throw new Error(`the plan no longer has the agent "${assignment.agent}"`);
  const ran = await runAgent(site, {
    ...place,
    agent,
    name: 'the executor',
    access: 'edit',
    allowance,
    idle: task.idle,
    conversation: assignment.conversation,
    compose: async (how) => ({ prompt: briefOf(site, assignment, how), packet }),
  });
  return executionFrom(ran);
}

/** The executor of a `run` task. It has the result channel too, but no prompt, no price and no limit on silence. */
async function runCommand(site: Site, given: Job, packet: object): Promise<AgentRun> {
  const folder = site.jobs.folderOf(given.key);
  const files = jobFiles(folder);
  if (!site.jobs.hasStarted(given.key)) {
    mkdirSync(folder, { recursive: true });
    replaceJson(files.packet, packet);
  }
  const job = { ...given, env: { ...given.env, ASHORE_PACKET: files.packet, ASHORE_RESULT: files.result } };
  const end = await site.jobs.run(job);
  const answer = readAnswer(files.result) ?? {};
  const { usd, tokens, retryAfter } = usageIn(answer);
  const name = quoted(job.command);
  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault' && retryAfter !== undefined) setback.fault.retryAfter = retryAfter * 1000;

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
  };
}

function executionFrom({ ending, answer, spend, conversation, summary, host }: AgentRun): Execution {
  const { blocked, question, assumptions, unreadable } = resultOf(answer);
  const ofItsOwnAccord = ending.kind === 'finished' || (ending.kind === 'failed' && ending.source === 'executor');
  let outcome: Execution['outcome'] = ending;
  if (ofItsOwnAccord && blocked) outcome = { kind: 'gaveUp', why: blocked };
  else if (ofItsOwnAccord && question) outcome = { kind: 'asked', question };
  else if (ending.kind === 'finished' && unreadable) {
    outcome = {
      kind: 'failed',
      source: 'executor',
      failure: { title: `the executor's result cannot be read: ${unreadable}`, evidence: summary },
    };
  } else if (ending.kind === 'finished' && host?.nested.length) {
    const title = `the changes in ${host.nested.join(', ')} are in a repository of their own, so no commit can hold them`;
    const evidence = `They are kept on ${host.name}, in ${host.cwd}.`;
    outcome = { kind: 'failed', source: 'executor', failure: { title, evidence } };
  }
  return { outcome, spend, conversation, summary, assumptions: assumptions?.slice(0, 50) ?? [] };
}
