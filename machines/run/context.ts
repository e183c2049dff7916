import { z } from 'zod';
import { reason, type Work, work } from '../values.js';

/** A name from the plan's `repos`, or null for the home repository. */
const repo = z.string().nullable();
type Repo = z.infer<typeof repo>;

export const runContext = z.object({
  name: z.string(),
  step: z.number(),
  policy: z.object({
    baseMayFail: z.boolean(),
    infraRetries: z.number(),
    repos: z.array(z.object({ name: z.string(), baseMayFail: z.boolean() })).default([]),
  }),
  /** Where the integration branch starts in the home repository, and in each further one. */
  base: work.nullable(),
  bases: z.record(z.string(), work).default({}),
  /** The repositories that have their branch. */
  started: z.array(repo).default([null]),
  /** The repository that is being started, or whose final tip is being checked. */
  repo: repo.default(null),
  /** Why the run itself, and not one of its tasks, cannot go on. */
  reason: reason.nullable(),
});
export type RunContext = z.infer<typeof runContext>;

export const baseIn = ({ base, bases }: RunContext, name: Repo | undefined) => (name ? bases[name] : base);

export const withBase = ({ bases }: RunContext, name: Repo | undefined, base: Work) =>
  name ? { bases: { ...bases, [name]: base } } : { base };

export const allRepos = ({ policy }: Pick<RunContext, 'policy'>): Repo[] => [
  null,
  ...policy.repos.map(({ name }) => name),
];

export const unstarted = (context: Pick<RunContext, 'policy' | 'started'>) =>
  allRepos(context).filter((name) => !context.started.includes(name));

/** The repository after the present one in this list, or undefined after the last. */
export const nextOf = (repos: Repo[], context: RunContext) => repos[repos.indexOf(context.repo) + 1];
