import { z } from 'zod';
import { defaultReviewer, manual, parseProgram, programs } from '../agents.js';
import { fillReview } from '../fill.js';
import { findCycles } from '../graph.js';
import { nearestClause } from '../nearest.js';
import { describeRepo, variableOf } from '../repositories.js';
import { asReviewMapping } from '../schema/review.js';
import { listOf, text, whole } from '../schema/values.js';
import { stepsOfTask } from '../steps.js';
import { shownAs, withBarriers } from '../waves.js';

/** A mistake at a path in the plan's data. */
export interface Issue {
  path: PropertyKey[];
  message: string;
}

// A lenient schema, so that broken references are reported together with schema errors.
const texts = listOf(text).catch([]);
const maybe = text.optional().catch(undefined);
const keys = z.record(z.string(), z.unknown()).transform(Object.keys).catch([]);
const checks = listOf(z.object({ covers: texts }).catch({ covers: [] })).catch([]);
const escalate = z.object({ to: texts }).catch({ to: [] });
const review = z
  .preprocess(asReviewMapping, z.object({ by: listOf(text).optional().catch([]), skeptic: maybe, critic: maybe }))
  .optional()
  .catch(undefined);
const steps = listOf(z.object({ id: maybe, at: maybe, prompt: maybe, agent: maybe }).catch({}))
  .optional()
  .catch(undefined);
const looseTask = z.object({
  id: maybe,
  title: z.unknown().optional(),
  prompt: z.unknown().optional(),
  promptFile: z.unknown().optional(),
  run: z.unknown().optional(),
  repo: maybe,
  agent: maybe,
  escalate,
  review,
  steps,
  wave: whole(0).optional().catch(undefined),
  needs: texts,
  supersedes: texts,
  requirements: keys,
  verify: checks,
});
const loosePlan = z.object({
  agent: maybe,
  agents: z.record(z.string(), z.record(z.string(), z.unknown()).catch({})).catch({}),
  escalate,
  review,
  waveReview: review,
  steps,
  verify: checks,
  repos: z.record(z.string(), z.object({ verify: checks.optional() }).catch({})).catch({}),
  tasks: listOf(looseTask.optional().catch(undefined)).catch([]),
});
type LoosePlan = z.output<typeof loosePlan>;
type LooseTask = z.output<typeof looseTask>;

function* agentIssues(agent: string | undefined, plan: LoosePlan, path: PropertyKey[]): Iterable<Issue> {
  if (agent === undefined || Object.hasOwn(plan.agents, agent) || parseProgram(agent)) return;
  const message =
    agent === manual
      ? '"manual" cannot review, run a step or be a fallback; to have a person judge a task, set "approve"'
      : `unknown agent "${agent}"${nearestClause(agent, [...Object.keys(plan.agents), ...programs]) || '; define it under "agents"'}`;
  yield { path, message };
}

/** Validates the agents that a task, or the top of the plan, names. */
function* agentChoiceIssues(names: LoosePlan | LooseTask, plan: LoosePlan, at: PropertyKey[]): Iterable<Issue> {
  if (names.agent !== manual) yield* agentIssues(names.agent, plan, [...at, 'agent']);
  for (const agent of names.escalate.to)
    if (agent !== manual) yield* agentIssues(agent, plan, [...at, 'escalate', 'to']);
  yield* reviewerIssues(names.review, plan, [...at, 'review']);
  for (const [index, step] of (names.steps ?? []).entries())
    yield* agentIssues(step.agent, plan, [...at, 'steps', index, 'agent']);
}

function* stepIssues(task: LooseTask, plan: LoosePlan, at: PropertyKey[]): Iterable<Issue> {
  for (const { id, prompt, agent } of stepsOfTask(task, plan) ?? [])
    if (prompt && !agent)
      yield {
        path: at,
        message: `the step "${id}" of task "${task.id}" has no agent to fall back on; give it "agent"`,
      };
}

function* reviewerIssues(given: LoosePlan['review'], plan: LoosePlan, at: PropertyKey[]): Iterable<Issue> {
  for (const agent of given?.by ?? []) yield* agentIssues(agent, plan, [...at, 'by']);
  for (const key of ['skeptic', 'critic'] as const) yield* agentIssues(given?.[key], plan, [...at, key]);
}

const nobodyReviews = 'the review names no reviewer, and there is no agent to fall back on; add "by"';

function* agentDefinitionIssues(plan: LoosePlan): Iterable<Issue> {
  for (const [name, entry] of Object.entries(plan.agents)) {
    const at = ['agents', name];
    if (name === manual) yield { path: at, message: '"manual" means work by hand; give this agent another name' };
    const forPrograms = ['use', 'acp', 'model', 'effort', 'args'].filter((key) => entry[key] !== undefined);
    if (entry.command !== undefined && forPrograms.length > 0) {
      yield { path: at, message: `the agent "${name}" has a command, so it cannot have ${forPrograms.join(' or ')}` };
    } else if (entry.acp !== undefined && entry.use !== undefined) {
      yield { path: at, message: `the agent "${name}" has "acp", so it cannot have "use"; keep one of them` };
    } else if (
      entry.command === undefined &&
      entry.acp === undefined &&
      !parseProgram(maybe.parse(entry.use) ?? name)
    ) {
      yield {
        path: [...at, 'use'],
        message: `the agent "${name}" needs a "command", an "acp" command, or "use" with one of ${programs.join(', ')}`,
      };
    }
    yield* agentIssues(maybe.parse(entry.fallback), plan, [...at, 'fallback']);
  }
}

/** A repository's name is used in environment variable names and in the ids of fix tasks. */
function* repoNameIssues({ repos }: LoosePlan): Iterable<Issue> {
  const byVariable = new Map<string, string>();
  for (const name of Object.keys(repos)) {
    const path = ['repos', name];
    const clash = byVariable.get(variableOf(name));
    byVariable.set(variableOf(name), name);
    if (!/^[a-z\d][\w.-]{0,59}$/i.test(name)) {
      const rule = 'use at most 60 ASCII letters, digits, ".", "_" and "-", and begin with a letter or a digit';
      yield { path, message: `"${name}" cannot name a repository; ${rule}` };
    } else if (clash) yield { path, message: `"${name}" and "${clash}" would both be ${variableOf(name)}; rename one` };
  }
}

function* taskRepoIssues(task: LooseTask, plan: LoosePlan, tasks: Map<string, LooseTask>, at: PropertyKey[]) {
  if (task.repo !== undefined && !Object.hasOwn(plan.repos, task.repo)) {
    const hint = nearestClause(task.repo, Object.keys(plan.repos)) || '; give its path under "repos"';
    yield { path: [...at, 'repo'], message: `task "${task.id}" names unknown repository "${task.repo}"${hint}` };
  }
  for (const [index, id] of task.supersedes.entries()) {
    const other = tasks.get(id);
    if (!other || other.repo === task.repo) continue;
    const message = `task "${task.id}" cannot supersede "${id}", whose checks run in ${describeRepo(other.repo)}; remove it`;
    yield { path: [...at, 'supersedes', index], message };
  }
}

function* workIssues(task: LooseTask, at: PropertyKey[]): Iterable<Issue> {
  const given = (['run', 'prompt', 'promptFile'] as const).filter((key) => task[key] !== undefined);
  if (given.length > 1) yield { path: at, message: `task "${task.id}" has ${given.join(' and ')}; keep one` };
  if (given.length === 0 && task.title === undefined) {
    yield { path: at, message: `task "${task.id}" has nothing to do; give it a prompt, a promptFile or a run` };
  }
  if (task.run !== undefined && task.agent !== undefined) {
    yield { path: [...at, 'agent'], message: `task "${task.id}" has run and agent; keep one` };
  }
}

function* coverageIssues(task: LooseTask, plan: LoosePlan, at: PropertyKey[]): Iterable<Issue> {
  const asked = task.review ?? plan.review;
  const isWanted = asked !== undefined && asked.by?.length !== 0;
  const isReviewed = Boolean(fillReview(task.review, plan.review, defaultReviewer(task.agent, plan.agent))?.by?.length);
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

/** Validates how the parts of a plan refer to each other. */
export function* referenceIssues(data: unknown): Iterable<Issue> {
  const plan = loosePlan.safeParse(data).data;
  if (!plan) return;
  yield* agentDefinitionIssues(plan);
  yield* repoNameIssues(plan);
  yield* agentChoiceIssues(plan, plan, []);
  yield* reviewerIssues(plan.waveReview, plan, ['waveReview']);
  if (plan.waveReview && !plan.waveReview.by && !defaultReviewer(plan.agent))
    yield { path: ['waveReview'], message: nobodyReviews };

  const tasks = new Map<string, LooseTask & { id: string; at: PropertyKey[] }>();
  for (const [index, task] of plan.tasks.entries()) {
    if (task?.id === undefined) continue;
    const at = ['tasks', index];
    if (tasks.has(task.id))
      yield { path: [...at, 'id'], message: `duplicate id "${task.id}"; each task needs its own` };
    else tasks.set(task.id, { ...task, id: task.id, at });
  }

  const ids = [...tasks.keys()];
  // A suggestion scans every id, so a huge plan with a typo in each task would take hours.
  let suggestions = 50;
  for (const task of tasks.values()) {
    yield* workIssues(task, task.at);
    yield* taskRepoIssues(task, plan, tasks, task.at);
    yield* agentChoiceIssues(task, plan, task.at);
    yield* coverageIssues(task, plan, task.at);
    yield* stepIssues(task, plan, task.at);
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
