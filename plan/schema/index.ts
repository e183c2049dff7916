import { z } from 'zod';
import { periods } from '../budget.js';
import { agent } from './agent.js';
import { forge, source } from './forge.js';
import { sandbox, services, variables } from './isolation.js';
import { review, waveReview } from './review.js';
import { steps } from './step.js';
import {
  agentName,
  amount,
  anyText,
  command,
  duration,
  flag,
  listOf,
  mapping,
  name,
  path,
  pattern,
  text,
  whole,
} from './values.js';

const check = z.preprocess(
  (value) => (typeof value === 'object' ? value : { run: value }),
  mapping({
    run: command,
    exit: whole(0, 255).default(0),
    contains: listOf(text).default([]),
    notContains: listOf(text).default([]),
    covers: listOf(text).default([]),
    retries: whole(0, 100).default(0),
    timeout: duration.optional(),
    lock: listOf(text).default([]),
    at: z.literal('end', 'must be "end"').optional(),
    on: name.optional(),
    hidden: text.optional(),
    failsOnBase: flag.optional(),
  }),
);

const caps = {
  usd: amount.optional(),
  tokens: whole(0, 1e15).optional(),
  per: z.enum(periods, 'must be "day", "week" or "month"').optional(),
};

const asBudget = (value: unknown) => (typeof value === 'object' ? value : { usd: value });
const taskBudget = z.preprocess(asBudget, mapping(caps));
const budget = z.preprocess(asBudget, mapping({ ...caps, task: taskBudget.optional() }));

/** Task keys that may also be set at the top of the plan, as defaults. */
const inherited = {
  agent: agentName.optional(),
  forbidPatterns: listOf(pattern).optional(),
  maxNewDependencies: whole(0).optional(),
  attempts: whole(1).optional(),
  infraRetries: whole(0).optional(),
  timeout: duration.optional(),
  idle: duration.optional(),
  questions: z.enum(['wait', 'assume'], 'must be "wait" or "assume"').optional(),
  escalate: mapping({ after: whole(1).default(2), to: listOf(text) }).optional(),
  review: review.optional(),
  steps: steps.optional(),
  approve: flag.optional(),
  repeat: flag.optional(),
};

/** An entry of `repos`: a path, and the plan keys that the repository overrides. */
const repository = z.preprocess(
  (value) => (typeof value === 'object' ? value : { path: value }),
  mapping({
    path: text,
    base: text.optional(),
    branch: text.optional(),
    context: text.optional(),
    setup: listOf(command).optional(),
    copy: listOf(path).optional(),
    link: listOf(path).optional(),
    generated: z.record(path, command, 'must be a mapping of paths to commands').optional(),
    verify: listOf(check).optional(),
    baseMayFail: flag.optional(),
    hooks: flag.optional(),
    env: variables.optional(),
    services: services.optional(),
    protect: listOf(path).optional(),
  }),
);

export const taskSchema = mapping({
  id: name,
  title: text.optional(),
  // Set when the title is filled in, so that a plan that has been read or printed means the same when it is run.
  isUntitled: flag.optional(),
  prompt: text.optional(),
  promptFile: text.optional(),
  run: command.optional(),
  repo: text.optional(),
  needs: listOf(text).default([]),
  wave: whole(0).optional(),
  files: listOf(path).optional(),
  verify: listOf(check).default([]),
  supersedes: listOf(text).default([]),
  requires: listOf(path).default([]),
  forbids: listOf(path).default([]),
  requirements: z.record(z.string(), anyText, 'must be a mapping of ids to text').default({}),
  lock: listOf(text).default([]),
  allowEmpty: flag.default(false),
  allowTestChanges: flag.default(false),
  on: name.optional(),
  env: variables.optional(),
  budget: taskBudget.optional(),
  ...inherited,
});

export const planSchema = mapping({
  name: text.optional(),
  extends: text.optional(),
  base: text.optional(),
  branch: text.optional(),
  jobs: whole(1, 1000).default(4),
  checkJobs: whole(1, 1000).optional(),
  context: text.optional(),
  budget: budget.optional(),
  waveReview: waveReview.optional(),
  deliver: z.enum(['branch', 'pr', 'auto', 'stack'], 'must be "branch", "pr", "auto" or "stack"').optional(),
  forge: forge.optional(),
  source: source.optional(),
  follow: flag.optional(),
  poll: duration.optional(),
  notify: command.optional(),
  setup: listOf(command).default([]),
  copy: listOf(path).optional(),
  link: listOf(path).default([]),
  generated: z.record(path, command, 'must be a mapping of paths to commands').default({}),
  verify: listOf(check).default([]),
  baseMayFail: flag.default(false),
  hooks: flag.optional(),
  sandbox: sandbox.optional(),
  env: variables.optional(),
  services: services.optional(),
  protect: listOf(path).optional(),
  agents: z.record(z.string(), agent, 'must be a mapping of names to agents').default({}),
  repos: z.record(z.string(), repository, 'must be a mapping of names to paths').optional(),
  tasks: listOf(taskSchema).default([]),
  ...inherited,
});

export type WrittenPlan = z.output<typeof planSchema>;
export type WrittenTask = z.output<typeof taskSchema>;
export type Check = z.output<typeof check>;
