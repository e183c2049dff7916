import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { requireStartable } from '../../actors/agents/installed.js';
import { nextStart } from '../../actors/delivery/start.js';
import { startAt } from '../../actors/git/commits.js';
import { requireGit } from '../../actors/git/preflight.js';
import { installedPrograms } from '../../actors/setup/agents.js';
import type { Subject } from '../../actors/setup/brief.js';
import { requireWritable, writePlan } from '../../actors/setup/plan-files.js';
import type { Usage } from '../../machines/values.js';
import { type Agent, findAgent, programs } from '../../plan/agents.js';
import { limits } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { addedTasksIn } from '../locate/added-tasks.js';
import { locateRun, planPath } from '../locate/locate-run.js';
import { parseSource, readDocument, readText } from '../locate/plan-file.js';
import { readOnlyContext } from '../locate/repo-contexts.js';
import type { RunLocation } from '../locate/run-location.js';
import { readRun } from '../observe/stored-run.js';
import { statusOf } from '../read/status.js';
import { requireTask } from '../unknown-task.js';
import { askForPlan, type Commission } from './ask-for-plan.js';
import { DraftBudget } from './draft-budget.js';
import { inFormatOf, movedPlan, requireOwnFormat, withSplit, withTasks } from './edit-plan.js';
import { withScratchWorktree } from './scratch-worktree.js';

export interface DraftOptions extends Pick<Commission, 'onCall'> {
  repo?: string;
  /** The plan whose settings and agents the draft takes, or whose task is split. */
  plan?: string;
  /** The goal in words, or the path of a file that has it. */
  goal?: string;
  /** Instead of a goal: the task to split into smaller ones. */
  split?: string;
  agent?: string;
  out?: string;
  /** `out` may replace a file. */
  force?: boolean;
  signal?: AbortSignal;
}

/** Paths are relative to `repo`. */
export type Draft = {
  agent: string;
  calls: number;
  usage: Usage;
} /** `replaces`: the plan that the file is meant to be moved over. */ & (
  | { ok: true; file: string; tasks: string[]; replaces?: string }
  /** `file` holds the last proposal, which was paid for although it has errors. */
  | { ok: false; file?: string; message: string; remedy: string }
);

function goalOf(repo: string, goal: string): Subject {
  const path = resolve(repo, goal);
  // A mistyped file name would otherwise be planned for, and paid for.
  const isFile = /^\S+\.(md|markdown|txt|rst)$/.test(goal) || (existsSync(path) && !existsSync(`${path}/`));
  if (isFile && !existsSync(path))
    throw new Refusal('usage', `${goal} does not exist.`, 'Name a file, or give the goal in words.');
  const text = isFile ? readText(path, goal, limits.promptBytes) : goal;
  if (text.trim() === '') throw new Refusal('usage', 'The goal is empty.', 'For example: ashore draft "Add a cart"');
  const note = `This is the file ${goal}. A task's agent may not have it, so put what it needs into its prompt.`;
  return { goal: isFile ? `${note}\n\n${text}` : text };
}

async function splitOf(location: RunLocation, plan: Plan, id: string): Promise<Subject> {
  requireTask(plan, id);
  const { view, plan: running, circumstances } = await readRun(location);
  const status = statusOf(view, running, circumstances).tasks.find((each) => each.id === id);
  const { state = 'pending', reason, findings = [] } = status ?? {};
  const task = plan.tasks.find((each) => each.id === id);
  if (!task || (state !== 'blocked' && state !== 'pending')) {
    const remedy = ['landed', 'skipped'].includes(state) ? 'Add a new task.' : `Stop it first: ashore cancel ${id}`;
    throw new Refusal('usage', `${id} is ${state}. Only a task that is blocked or pending can be split.`, remedy);
  }
  const trouble = [reason?.message, reason?.evidence, ...findings.flatMap(({ title, evidence }) => [title, evidence])];
  return { task, trouble: [...new Set(trouble.flatMap((each) => each || []))] };
}

function drafterOf(plan: Plan, name = plan.agent ?? installedPrograms()[0]): Agent {
  const agent = findAgent(plan, name ?? '');
  if (!agent) {
    const known = [...Object.keys(plan.agents), ...programs].join(', ');
    const message =
      name === undefined ? 'The plan names no agent, and none is on the PATH.' : `There is no agent "${name}".`;
    throw new Refusal('usage', message, `Name one with --agent: ${known}`);
  }
  return agent;
}

/** Has a read-only agent propose a plan in a scratch worktree. It writes one file, and starts no run. */
export async function draftPlan(options: DraftOptions): Promise<Draft> {
  const { repo = '.', goal, split, out, force = false, signal, onCall } = options;
  if ((goal === undefined) === (split === undefined))
    throw new Refusal('usage', 'Give a goal, or --split and a task.', 'For example: ashore draft "Add a cart"');
  const shown = (path: string) => relative(repo, path);
  const bare = await locateRun(repo, { tasks: [] });
  const source = planPath(repo, options.plan, bare.repository.root);
  const hasPlan = existsSync(source) || split !== undefined || options.plan !== undefined;
  const text = hasPlan ? readText(source, shown(source), limits.planBytes) : 'tasks: []\n';
  const location = hasPlan ? await locateRun(repo, options.plan) : bare;
  const settings = await location.plan();
  requireOwnFormat(text, shown(source));

  if (addedTasksIn(location.folder).some(({ id }) => id === split)) {
    const message = `${split} was added by "do" or by a program, so the plan has no entry of it to split.`;
    throw new Refusal('usage', message, `Give it up, and ask for its parts: ashore skip ${split}`);
  }
  const subject = split === undefined ? goalOf(repo, goal ?? '') : await splitOf(location, settings, split);
  const agent = drafterOf(settings, options.agent ?? ('task' in subject ? subject.task.agent : undefined));
  await requireStartable(settings, [agent]);
  const usual = hasPlan ? join(dirname(source), 'draft.yaml') : join(location.repository.root, 'ashore.yaml');
  const target = out === undefined ? usual : resolve(repo, out);
  const mayExist = force || out === undefined;
  requireWritable(target, shown(target), mayExist, 'Name another with --out, or replace it with --force.');
  // A run reads its plan only from its original path, so a split is validated as if it were there.
  const check = (draft: string) => parseSource({ path: split ? source : target, shownAs: shown(target), text: draft });
  if (split === undefined) await check('tasks: []');

  const budget = new DraftBudget(location, settings);
  const overrun = budget.overrun();
  if (overrun) throw new Refusal('usage', `No agent may start: ${overrun.message}.`, overrun.remedy);

  const ctx = readOnlyContext(location, settings);
  await requireGit(ctx);
  const start = (split === undefined && (await startAt(ctx.git, settings.base ?? 'HEAD'))) || (await nextStart(ctx));
  const inherited = Object((await readDocument({ path: source, shownAs: shown(source), text })).data);
  const compose: Commission['compose'] = (proposal) =>
    split === undefined
      ? withTasks(movedPlan(text, dirname(source), dirname(target)), proposal, agent.name, inherited)
      : withSplit(text, split, proposal, agent.name, inherited);
  const commission = { agent, subject, settings, start, budget, compose, check, onCall };
  // Reading needs no install, and a link would let a command write to the user's checkout.
  const withoutSetup = { ...settings, setup: [], link: [] };
  return withScratchWorktree(location, withoutSetup, signal, async (scratch): Promise<Draft> => {
    const drafted = await askForPlan(scratch, commission);
    const cost = { agent: agent.name, calls: drafted.calls, usage: budget.usage };
    if (drafted.kind === 'failed') {
      const file = drafted.text && shown(writePlan(join(dirname(target), 'rejected-draft.yaml'), drafted.text));
      return { ok: false, ...cost, file, message: drafted.message, remedy: drafted.remedy };
    }
    const file = writePlan(target, inFormatOf(target, drafted.text), force && out !== undefined);
    const old = new Set(split === undefined ? [] : settings.tasks.map(({ id }) => id));
    const tasks = drafted.plan.tasks.map(({ id }) => id).filter((id) => !old.has(id));
    const isSuccessor = hasPlan && file !== source && (split !== undefined || settings.tasks.length === 0);
    return { ok: true, ...cost, file: shown(file), tasks, replaces: isSuccessor ? shown(source) : undefined };
  });
}
