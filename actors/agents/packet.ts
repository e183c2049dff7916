import type { Assignment, Note } from '../../machines/execution.js';
import type { Task } from '../../plan/plan.js';
import { checksFor } from '../checks/in-force.js';
import type { RepoContext } from '../repo-context.js';
import { otherReposIn } from './other-repos.js';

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
