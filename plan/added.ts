import { findAgent, manual } from './agents.js';
import { fillTask } from './fill.js';
import type { Plan, Task } from './plan.js';
import { repeatsByDefault } from './repeat.js';
import type { WrittenTask } from './schema/index.js';

/** A task that `do` or a source has added to a run. Its other keys are the plan's defaults, as those are at any time. */
export interface AddedTask {
  id: string;
  prompt: string;
  title?: string;
  needs?: string[];
  /** The agent that was asked for. */
  agent?: string;
  /** The plan's agent when the task was added. */
  usualAgent?: string;
}

/** What a program has made of a task, where no plan file can hold that. */
export interface EditedTask extends Pick<AddedTask, 'id' | 'usualAgent'> {
  /** Null if the task was removed. */
  written: WrittenTask | null;
  /** `jobOf` the plan's own task, if this takes the place of one. */
  over?: string;
  /** The placeholders of its functions, and the agents that stand for some of them. */
  functions?: string[];
  agents?: Plan['agents'];
}

/** A run keeps these beside its plan. */
export type KeptTask = AddedTask | EditedTask;

/** Begins the names of an added task's functions. No id holds an `@`, so they are never those of the plan's own. */
export const stemOfAdded = (id: string) => `${id}@added`;
export const isOfAddedTask = (name: string) => name.includes('@added.');

export const jobOf = (task: Task | undefined) => task && JSON.stringify([task.prompt, task.run]);

/** Whether the task names this placeholder, or the agent that stands for it. */
export function mentions(task: object, command: string): boolean {
  const text = JSON.stringify(task);
  return [command, command.slice(command.indexOf(':') + 1)].some((name) => text.includes(JSON.stringify(name)));
}

export function asEdited(kept: KeptTask): EditedTask {
  if ('written' in kept) return kept;
  const { id, title, prompt, needs = [], agent, usualAgent } = kept;
  const written = {
    ...{ id, title, prompt, needs },
    ...{ verify: [], supersedes: [], requires: [], forbids: [], requirements: {}, lock: [] },
    ...{ allowEmpty: false, allowTestChanges: false, agent },
  };
  return { id, written, usualAgent };
}

/** No edit of the plan may make an added task invalid. With no agent left, it is done by hand. */
function agentOf({ written, usualAgent }: EditedTask, plan: Plan): string | undefined {
  if (written?.run !== undefined) return undefined;
  const isKnown = (name: string | undefined) => name !== undefined && (name === manual || findAgent(plan, name));
  return [written?.agent, plan.agent, usualAgent].find(isKnown) ?? manual;
}

function linkedWithin<Linked extends Pick<Task, 'needs' | 'supersedes'>>(task: Linked, ids: Set<string>): Linked {
  const isThere = (id: string) => ids.has(id);
  if (task.needs.every(isThere) && task.supersedes.every(isThere)) return task;
  return { ...task, needs: task.needs.filter(isThere), supersedes: task.supersedes.filter(isThere) };
}

/**
 * The plan with these tasks after its own, or in their places. The plan has the last word: a task that it has gained
 * since, or has given another prompt or command, takes the place of the kept one with its id.
 */
export function withAdded(plan: Plan, kept: readonly KeptTask[]): Plan {
  if (kept.length === 0) return plan;
  const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  const edits = kept.map(asEdited).filter(({ id, over }) => jobOf(tasks.get(id)) === over);
  if (edits.length === 0) return plan;
  const isOneWave = Boolean(plan.waveReview?.by?.length) && plan.tasks.every(({ wave }) => wave === 1);
  // Tasks repeat by default only in a plan with no agent task, and adding one must not change that.
  if (repeatsByDefault(plan))
    for (const task of plan.tasks) tasks.set(task.id, { ...task, repeat: task.repeat ?? true });

  const ids = new Set(tasks.keys());
  const agents = { ...plan.agents };
  for (const edit of edits) {
    ids[edit.written ? 'add' : 'delete'](edit.id);
    Object.assign(agents, edit.agents);
  }
  const settings = { ...plan, agents };
  for (const edit of edits) {
    const { id, written, over } = edit;
    const repeat = written?.repeat ?? (over === undefined ? false : tasks.get(id)?.repeat);
    if (!written) tasks.delete(id);
    else
      tasks.set(id, fillTask({ ...written, agent: agentOf(edit, settings), repeat }, written.prompt, plan, isOneWave));
  }
  return { ...settings, tasks: [...tasks.values()].map((task) => linkedWithin(task, ids)) };
}
