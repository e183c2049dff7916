import { findAgent, manual } from './agents.js';
import { fillTask } from './fill.js';
import type { Plan } from './plan.js';
import { repeatsByDefault } from './repeat.js';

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

/** Nobody can edit an added task, so no edit of the plan may make it invalid. With no agent left, it is done by hand. */
function agentOf({ agent, usualAgent }: AddedTask, plan: Plan): string {
  const isKnown = (name: string | undefined) => name !== undefined && (name === manual || findAgent(plan, name));
  return [agent, plan.agent, usualAgent].find(isKnown) ?? manual;
}

/** The plan with these tasks after its own. A task of its own with the same id takes the place of an added one. */
export function withAdded(plan: Plan, added: readonly AddedTask[]): Plan {
  const ids = new Set(plan.tasks.map(({ id }) => id));
  const fresh = added.filter(({ id }) => !ids.has(id));
  if (fresh.length === 0) return plan;
  const isOneWave = Boolean(plan.waveReview?.by?.length) && plan.tasks.every(({ wave }) => wave === 1);
  // Tasks repeat by default only in a plan with no agent task, and adding one must not change that.
  const own = repeatsByDefault(plan)
    ? plan.tasks.map((task) => ({ ...task, repeat: task.repeat ?? true }))
    : plan.tasks;
  for (const { id } of fresh) ids.add(id);
  const filled = fresh.map((task) => {
    const { id, title, prompt, needs = [] } = task;
    const written = {
      ...{ id, title, prompt, needs: needs.filter((need) => ids.has(need)) },
      ...{ verify: [], supersedes: [], requires: [], forbids: [], requirements: {}, lock: [] },
      ...{ allowEmpty: false, allowTestChanges: false, agent: agentOf(task, plan), repeat: false },
    };
    return fillTask(written, prompt, plan, isOneWave);
  });
  return { ...plan, tasks: [...own, ...filled] };
}
