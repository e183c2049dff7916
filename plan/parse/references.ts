import { z } from 'zod';
import { defaultReviewer, manual, parseProgram, programs } from '../agents.js';
import { findCycles } from '../graph.js';
import { nearestClause } from '../nearest.js';
import { describeRepo, variableOf } from '../repositories.js';
import { asReviewMapping, fillReview } from '../schema/review.js';
import { listOf, text, whole } from '../schema/values.js';
import { shownAs, withBarriers } from '../waves.js';

/** A fault at a place in the plan's data. */
export interface Fault {
  path: PropertyKey[];
  message: string;
}

// Whatever can be read of a plan, so that broken references are reported along with its other faults.
const texts = listOf(text).catch([]);
const maybe = text.optional().catch(undefined);
const keys = z.record(z.string(), z.unknown()).transform(Object.keys).catch([]);
const checks = listOf(z.object({ covers: texts }).catch({ covers: [] })).catch([]);
const escalate = z.object({ to: texts }).catch({ to: [] });
const review = z
  .preprocess(asReviewMapping, z.object({ by: listOf(text).optional().catch([]), skeptic: maybe, critic: maybe }))
  .optional()
  .catch(undefined);
const outlineTask = z.object({
  id: maybe,
  title: z.unknown().optional(),
  prompt: z.unknown().optional(),
  promptFile: z.unknown().optional(),
  run: z.unknown().optional(),
  repo: maybe,
  agent: maybe,
  escalate,
  review,
  wave: whole(0).optional().catch(undefined),
  needs: texts,
  supersedes: texts,
  requirements: keys,
  verify: checks,
});
const outline = z.object({
  agent: maybe,
  agents: z.record(z.string(), z.record(z.string(), z.unknown()).catch({})).catch({}),
  escalate,
  review,
  waveReview: review,
  verify: checks,
  repos: z.record(z.string(), z.object({ verify: checks.optional() }).catch({})).catch({}),
  tasks: listOf(outlineTask.optional().catch(undefined)).catch([]),
});
type Outline = z.output<typeof outline>;
type OutlineTask = z.output<typeof outlineTask>;

function* agentFaults(agent: string | undefined, plan: Outline, path: PropertyKey[]): Iterable<Fault> {
  if (agent === undefined || Object.hasOwn(plan.agents, agent) || parseProgram(agent)) return;
  const message =
    agent === manual
      ? '"manual" cannot review or be a fallback; to have a person judge a task, set "approve"'
      : `unknown agent "${agent}"${nearestClause(agent, [...Object.keys(plan.agents), ...programs]) || '; define it under "agents"'}`;
  yield { path, message };
}

/** The agents that a task, or the top of the plan, names. */
function* choiceFaults(names: Outline | OutlineTask, plan: Outline, at: PropertyKey[]): Iterable<Fault> {
  if (names.agent !== manual) yield* agentFaults(names.agent, plan, [...at, 'agent']);
  for (const agent of names.escalate.to)
    if (agent !== manual) yield* agentFaults(agent, plan, [...at, 'escalate', 'to']);
  yield* readerFaults(names.review, plan, [...at, 'review']);
}

function* readerFaults(given: Outline['review'], plan: Outline, at: PropertyKey[]): Iterable<Fault> {
  for (const agent of given?.by ?? []) yield* agentFaults(agent, plan, [...at, 'by']);
  for (const key of ['skeptic', 'critic'] as const) yield* agentFaults(given?.[key], plan, [...at, key]);
}

const reviewersOf = (task: OutlineTask, plan: Outline) =>
  fillReview(task.review, plan.review, defaultReviewer(task.agent, plan.agent))?.by ?? [];
const nobodyReviews = 'the review names no reviewer, and there is no agent to fall back on; add "by"';

function* definitionFaults(plan: Outline): Iterable<Fault> {
  for (const [name, entry] of Object.entries(plan.agents)) {
    const at = ['agents', name];
    if (name === manual) yield { path: at, message: '"manual" means work by hand; give this agent another name' };
    const forPrograms = ['use', 'model', 'effort', 'args'].filter((key) => entry[key] !== undefined);
    if (entry.command !== undefined && forPrograms.length > 0) {
      yield { path: at, message: `the agent "${name}" has a command, so it cannot have ${forPrograms.join(' or ')}` };
    } else if (entry.command === undefined && !parseProgram(maybe.parse(entry.use) ?? name)) {
      yield {
        path: [...at, 'use'],
        message: `the agent "${name}" needs a "command", or "use" with one of ${programs.join(', ')}`,
      };
    }
    yield* agentFaults(maybe.parse(entry.fallback), plan, [...at, 'fallback']);
  }
}

/** A repository's name is a part of variables' names, and of the ids of fix tasks. */
function* repositoryFaults({ repos }: Outline): Iterable<Fault> {
  const byVariable = new Map<string, string>();
  for (const name of Object.keys(repos)) {
    const path = ['repos', name];
    const twin = byVariable.get(variableOf(name));
    byVariable.set(variableOf(name), name);
    if (!/^[a-z\d][\w.-]{0,59}$/i.test(name)) {
      const rule = 'use at most 60 ASCII letters, digits, ".", "_" and "-", and begin with a letter or a digit';
      yield { path, message: `"${name}" cannot name a repository; ${rule}` };
    } else if (twin) yield { path, message: `"${name}" and "${twin}" would both be ${variableOf(name)}; rename one` };
  }
}

function* placeFaults(task: OutlineTask, plan: Outline, tasks: Map<string, OutlineTask>, at: PropertyKey[]) {
  if (task.repo !== undefined && !Object.hasOwn(plan.repos, task.repo)) {
    const names = Object.keys(plan.repos);
    const hint = nearestClause(task.repo, names) || '; give its path under "repos"';
    yield { path: [...at, 'repo'], message: `task "${task.id}" names unknown repository "${task.repo}"${hint}` };
  }
  for (const [index, id] of task.supersedes.entries()) {
    const other = tasks.get(id);
    if (!other || other.repo === task.repo) continue;
    const message = `task "${task.id}" cannot supersede "${id}", whose checks run in ${describeRepo(other.repo)}; remove it`;
    yield { path: [...at, 'supersedes', index], message };
  }
}

function* workFaults(task: OutlineTask, at: PropertyKey[]): Iterable<Fault> {
  const given = (['run', 'prompt', 'promptFile'] as const).filter((key) => task[key] !== undefined);
  if (given.length > 1) yield { path: at, message: `task "${task.id}" has ${given.join(' and ')}; keep one` };
  if (given.length === 0 && task.title === undefined) {
    yield { path: at, message: `task "${task.id}" has nothing to do; give it a prompt, a promptFile or a run` };
  }
  if (task.run !== undefined && task.agent !== undefined) {
    yield { path: [...at, 'agent'], message: `task "${task.id}" has run and agent; keep one` };
  }
}

function* coverageFaults(task: OutlineTask, plan: Outline, at: PropertyKey[]): Iterable<Fault> {
  const isWanted = (task.review ?? plan.review) !== undefined && (task.review ?? plan.review)?.by?.length !== 0;
  const isReviewed = reviewersOf(task, plan).length > 0;
  if (isWanted && !isReviewed) yield { path: [...at, 'review'], message: `task "${task.id}": ${nobodyReviews}` };

  const shared = (task.repo === undefined ? undefined : plan.repos[task.repo]?.verify) ?? plan.verify;
  const covered = new Set([...shared, ...task.verify].flatMap((check) => check.covers));
  for (const id of task.requirements.filter((each) => !covered.has(each) && !isReviewed)) {
    const message = `no check covers the requirement "${id}" of task "${task.id}"; add "covers: ${id}" to one, or a review`;
    yield { path: [...at, 'requirements', id], message };
  }
  for (const [index, check] of task.verify.entries()) {
    for (const id of check.covers.filter((each) => !task.requirements.includes(each))) {
      yield { path: [...at, 'verify', index, 'covers'], message: `task "${task.id}" has no requirement "${id}"` };
    }
  }
}

/** Faults in how the parts of a plan refer to each other. */
export function* referenceFaults(data: unknown): Iterable<Fault> {
  const plan = outline.safeParse(data).data;
  if (!plan) return;
  yield* definitionFaults(plan);
  yield* repositoryFaults(plan);
  yield* choiceFaults(plan, plan, []);
  yield* readerFaults(plan.waveReview, plan, ['waveReview']);
  if (plan.waveReview && !plan.waveReview.by && !defaultReviewer(plan.agent))
    yield { path: ['waveReview'], message: nobodyReviews };

  const tasks = new Map<string, OutlineTask & { id: string; at: PropertyKey[] }>();
  for (const [index, task] of plan.tasks.entries()) {
    if (task?.id === undefined) continue;
    const at = ['tasks', index];
    if (tasks.has(task.id))
      yield { path: [...at, 'id'], message: `duplicate id "${task.id}"; each task needs its own` };
    else tasks.set(task.id, { ...task, id: task.id, at });
  }

  const ids = [...tasks.keys()];
  // A suggestion reads every id, so a huge plan with a fault in each task would take hours.
  let suggestions = 50;
  for (const task of tasks.values()) {
    yield* workFaults(task, task.at);
    yield* placeFaults(task, plan, tasks, task.at);
    yield* choiceFaults(task, plan, task.at);
    yield* coverageFaults(task, plan, task.at);
    for (const key of ['needs', 'supersedes'] as const) {
      for (const [index, id] of task[key].entries()) {
        if (tasks.has(id)) continue;
        const several = /[, ]/.test(id) && `; write several as [${id.split(/[, ]+/).join(', ')}]`;
        const hint = several || (suggestions-- > 0 ? nearestClause(id, ids) : '');
        yield { path: [...task.at, key, index], message: `task "${task.id}" ${key} unknown task "${id}"${hint}` };
      }
    }
  }

  for (const key of ['needs', 'supersedes'] as const) {
    const nodes = [...tasks.values()].map((task) => ({ id: task.id, needs: task[key], wave: task.wave }));
    for (const cycle of findCycles(key === 'needs' ? withBarriers(nodes) : nodes)) {
      const at = cycle.flatMap((id) => tasks.get(id) ?? [])[0]?.at ?? [];
      yield {
        path: [...at, key],
        message: `cycle in ${key}: ${cycle.map(shownAs).join(' → ')}; remove one of these links`,
      };
    }
  }
}
