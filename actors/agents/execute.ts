import { mkdirSync } from 'node:fs';
import type { InputOf } from '../../machines/effects.js';
import type { Assignment, Execution } from '../../machines/execution.js';
import type { Task } from '../../plan/plan.js';
import { replaceFile, replaceJson } from '../files.js';
import { type Job, type JobEnd, jobFiles } from '../jobs/folder.js';
import { describeEnd, failureOf, quoted, setbackOf, tailOf } from '../jobs/report.js';
import type { Site } from '../site.js';
import { locate, saveWorktree } from '../workspaces/record.js';
import { environmentIn } from '../workspaces/slots.js';
import { briefOf } from './brief.js';
import { type Result, readResult } from './result.js';

function packetOf({ plan }: Site, task: Task, { role, attempt, start, findings, notes }: Assignment) {
  const { id, title, prompt, run, files, requires, forbids, requirements } = task;
  return {
    task: { id, title, prompt, run, files, requires, forbids, requirements },
    ...{ role, attempt, base: start.base, candidate: start.commit === start.base ? null : start.commit },
    checks: [...plan.verify, ...task.verify],
    findings,
    answers: notes.filter(({ kind }) => kind === 'answer').map(({ question, text }) => ({ question, answer: text })),
    notes: notes.filter(({ kind }) => kind !== 'answer').map(({ text }) => text),
  };
}

/** Runs a task's executor, or adopts the one that is running, and reports how it ended. */
export async function execute(site: Site, { key, ...assignment }: InputOf<'execute'>): Promise<Execution> {
  const task = site.task(assignment.task);
  const isAgent = task.run === undefined;
  const folder = site.jobs.folderOf(key);
  const files = jobFiles(folder);
  const { worktree, condition } = locate(site, assignment.workspace);

  if (!site.jobs.hasStarted(key)) {
    if (condition !== 'missing') saveWorktree({ ...worktree, unsaved: { key, start: assignment.start } });
    mkdirSync(folder, { recursive: true });
    // Replaced and not overwritten: a killed engine's supervisor may be starting this very job.
    replaceFile(files.prompt, briefOf(site, assignment));
    replaceJson(files.packet, packetOf(site, task, assignment));
  }

  const job: Job = {
    key,
    command: task.run ?? site.plan.agents[task.agent ?? '']?.command ?? 'exit 127',
    cwd: worktree.path,
    env: {
      ...environmentIn(site, worktree, assignment.start.base),
      ASHORE_TASK: task.id,
      ASHORE_ATTEMPT: String(assignment.attempt),
      ASHORE_ROLE: assignment.role,
      ASHORE_PACKET: files.packet,
      ASHORE_RESULT: files.result,
    },
    timeout: task.timeout,
    ...(isAgent && { stdin: files.prompt, idle: task.idle }),
  };
  const end = await site.jobs.run(job);
  const result = readResult(files.result);
  const outcome = outcomeOf(job, folder, end, result, isAgent);
  const { usd, tokens } = result.usage ?? {};
  const isUnpriced = isAgent && typeof usd !== 'number' && site.jobs.hasStarted(key) && outcome.kind !== 'fault';
  return {
    outcome,
    usage: { usd: usd ?? 0, tokens: tokens ?? 0, unpriced: Number(isUnpriced) },
    assumptions: result.assumptions?.slice(0, 50) ?? [],
    summary: tailOf(files.log, 600),
  };
}

function outcomeOf(
  job: Job,
  folder: string,
  end: JobEnd,
  result: Result & { unreadable?: string },
  isAgent: boolean,
): Execution['outcome'] {
  const name = isAgent ? 'the executor' : quoted(job.command);
  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault' && typeof result.retryAfter === 'number')
    setback.fault.retryAfter = result.retryAfter * 1000;
  if (setback) return setback;
  // The shell's words for a program that is missing, or may not be run. No attempt could change that.
  if (
    isAgent &&
    (end.exit === 126 || end.exit === 127) &&
    tailOf(jobFiles(folder).log, 2000).split('\n').length === 1 &&
    /^\S*sh: /.test(end.errors)
  ) {
    return {
      kind: 'fault',
      fault: { message: `the executor could not start: ${end.errors.trim()}`, at: end.at + end.ms },
    };
  }

  const failed = (source: 'executor' | 'timeout' | 'stalled', what: string) =>
    ({ kind: 'failed', source, failure: failureOf(job, folder, end, `${name} ${what}`) }) as const;
  if (end.how === 'timeout') return failed('timeout', describeEnd(job, end));
  if (end.how === 'idle') return failed('stalled', describeEnd(job, end));
  if (result.blocked) return { kind: 'gaveUp', why: result.blocked };
  if (result.question) return { kind: 'asked', question: result.question };
  if (end.exit !== 0) return failed('executor', describeEnd(job, end));
  if (result.unreadable) return failed('executor', `wrote a result that cannot be read: ${result.unreadable}`);
  return { kind: 'finished' };
}
