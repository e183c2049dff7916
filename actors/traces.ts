import { join } from 'node:path';
import { ownerOf, stepsOf } from '../machines/keys.js';
import type { Traces } from '../machines/task/events.js';
import type { Work } from '../machines/values.js';
import { readResult } from './agents/result.js';
import { namesIn } from './files.js';
import { lastWords } from './git/branch/revert.js';
import { refsOf, resolveAll, updateRefs, workAt, workRef } from './git/commits.js';
import { keptCommits, listRefs } from './git/reader.js';
import { jobFiles } from './jobs/folder.js';
import { jobsOf } from './jobs/logs.js';
import { byStep, latestWorkAmong, partOf, slugOf } from './names.js';
import type { RepoContext } from './repo-context.js';
import { salvage } from './workspaces/commit/capture.js';
import { allWorktrees, conditionOf } from './workspaces/record.js';

/** Each task's commit on the integration branch, by its trailers. */
export async function landedTasks(ctx: RepoContext): Promise<Map<string, string>> {
  return new Map([...(await lastWords(ctx))].flatMap(([task, last]) => (last.isRevert ? [] : [[task, last.commit]])));
}

/** The names of the refs that each task has saved, by its slug. Each begins with a step. */
async function savedSteps(ctx: RepoContext): Promise<Map<string, string[]>> {
  const prefix = `${refsOf(ctx.plan.name)}/`;
  const saved = new Map<string, string[]>();
  for (const { ref } of await listRefs(ctx.git, prefix)) {
    const [slug = '', steps] = ref.slice(prefix.length).split('/');
    if (steps) saved.set(slug, [...(saved.get(slug) ?? []), steps]);
  }
  return saved;
}

/** Those of these keys whose tasks have saved a commit at a later step. */
export async function outdatedKeys(ctx: RepoContext, keys: string[]): Promise<string[]> {
  if (keys.length === 0) return [];
  const saved = await savedSteps(ctx);
  const isLater = (key: string) => (steps: string) => Number.parseInt(steps, 10) > Number(stepsOf(key));
  return keys.filter((key) => saved.get(slugOf(ownerOf(key)))?.some(isLater(key)));
}

/** What git and the job folders show of these tasks, whose jobs have all ended. Tasks that left nothing are absent. */
export async function findTraces(ctx: RepoContext, jobsRoot: string, tasks: string[]): Promise<Map<string, Traces>> {
  for (const worktree of allWorktrees(ctx)) {
    const isTheirs = tasks.includes(ownerOf(worktree.unsaved?.key ?? ''));
    if (isTheirs && conditionOf(worktree) === 'sound') await salvage(ctx, worktree);
  }
  const prefix = `${refsOf(ctx.plan.name)}/`;
  const saved = await savedSteps(ctx);
  const landed = await lastWords(ctx);

  const traces = new Map<string, Traces>();
  for (const task of tasks) {
    const slug = slugOf(task);
    const refs = saved.get(slug) ?? [];
    const steps = [...refs, ...namesIn(join(jobsRoot, slug))].map((name) => Number.parseInt(name, 10) || 0);
    if (steps.length === 0 && !landed.has(task)) continue;

    const latest = latestWorkAmong(refs);
    const work = latest === undefined ? undefined : await workAt(ctx.git, `${prefix}${slug}/${latest}`);
    const executor = jobsOf(jobsRoot, task).findLast(({ kind }) => kind === 'executor');
    const result = executor && readResult(jobFiles(join(jobsRoot, slug, executor.job)).result);
    const endedWell =
      executor?.end?.how === 'exited' && executor.end.exit === 0 && !result?.blocked && !result?.question;
    const isComplete = Boolean(work && endedWell && byStep(latest ?? '', executor.job) > 0);
    const last = landed.get(task);
    const onBranch = last?.isRevert ? { landed: null, reverted: last.commit } : { landed: last?.commit ?? null };
    traces.set(task, { step: Math.max(0, ...steps), work: work ?? null, isComplete, ...onBranch });
  }
  return traces;
}

export interface HeldWork {
  /** The task's latest key. */
  key: string;
  work: Work;
}

/** For each task, whether its work is under a ref, is in the repository without one, or is gone. */
export async function locateWork(ctx: RepoContext, held: HeldWork[]): Promise<Array<'safe' | 'loose' | 'gone'>> {
  if (held.length === 0) return [];
  const kept = await keptCommits(ctx.git, ctx.plan.name);
  const commits = held.map(({ work }) => work.commit);
  const found = await resolveAll(ctx.git, commits);
  return held.map(({ work }, index) => (!found[index] ? 'gone' : kept.has(work.commit) ? 'safe' : 'loose'));
}

export async function missingOf(ctx: RepoContext, commits: string[]): Promise<string[]> {
  const found = await resolveAll(ctx.git, commits);
  return commits.filter((_, index) => !found[index]);
}

/** A ref to a commit that is gone holds nothing, and makes the user's own `git gc` and `git fetch` fail. */
export async function dropBrokenRefs(ctx: RepoContext): Promise<void> {
  const refs = await listRefs(ctx.git, refsOf(ctx.plan.name));
  const commits = refs.map(({ commit }) => commit);
  const missing = new Set(await missingOf(ctx, commits));
  const deletions = refs.flatMap(({ ref, commit }) => (missing.has(commit) ? `delete ${ref}` : []));
  await updateRefs(ctx.git, deletions);
}

/** Puts work whose ref was deleted under a ref again, and names the tasks whose work is gone for good. */
export async function secureWork(ctx: RepoContext, held: HeldWork[]): Promise<string[]> {
  const places = await locateWork(ctx, held);
  const loose = held.filter((_, index) => places[index] === 'loose');
  const updates = loose.map(({ key, work }) => `update ${workRef(ctx, partOf(key, 'kept'))} ${work.commit}`);
  await updateRefs(ctx.git, updates);
  return held.filter((_, index) => places[index] === 'gone').map(({ key }) => ownerOf(key));
}
