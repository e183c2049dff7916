import type { PullRequest } from '../../machines/delivery/context.js';
import type { Git } from '../git/git.js';

/** One run of one of the forge's checks. A time that the forge does not give is 0. */
export interface CheckRun {
  name: string;
  /** Two workflows may each have a job of one name. */
  workflow: string;
  result: 'pending' | 'passed' | 'failed' | 'cancelled';
  startedAt: number;
  endedAt: number;
  /** What the check says of itself, and its link. */
  summary?: string;
  url?: string;
  /** By this the forge finds the run's log. */
  id?: string;
}

/** The checks that a pull request should get, although they may not have begun. */
export interface Expected {
  /** The base's rules require these. */
  required: string[];
  /** These ran on earlier pull requests, or on the base. A path filter may keep them from this pull request. */
  usual: string[];
  /** A workflow starts on pull requests. */
  hasWorkflow: boolean;
  /** Nothing shows whether the repository has checks, or it could not be read. */
  isUnsure: boolean;
}

/** How long a check that is not required is given to appear, in milliseconds. */
const grace = { usual: 120_000, unsure: 20_000 };

/** The latest run of each check. Runs that overlap, as those for a push and for its pull request do, both count. */
export function latestOf(runs: CheckRun[]): CheckRun[] {
  const inOrder = runs.toSorted((a, b) => a.startedAt - b.startedAt);
  const replaces = (later: CheckRun, run: CheckRun) =>
    later.name === run.name &&
    later.workflow === run.workflow &&
    (run.result === 'cancelled' || later.startedAt >= run.endedAt);
  return inOrder.filter((run, index) => !inOrder.slice(index + 1).some((later) => replaces(later, run)));
}

/**
 * Sums up a commit's checks. `expected` takes several requests, so it is called only when all seen so far have passed.
 */
export async function judgeChecks(
  runs: CheckRun[],
  expected: () => Promise<Expected>,
  { pushedAt, now }: { pushedAt: number; now: number },
): Promise<Pick<PullRequest, 'checks' | 'awaited'>> {
  if (runs.some(({ result }) => result === 'pending')) return { checks: 'pending' };
  if (latestOf(runs).some(({ result }) => result !== 'passed')) return { checks: 'failed' };

  const { required, usual, hasWorkflow, isUnsure } = await expected();
  // A job that needs another appears only once that one has ended.
  const isEarly = now - Math.max(pushedAt, ...runs.map(({ endedAt }) => endedAt)) < grace.usual;
  const seen = new Set(runs.map(({ name }) => name));
  const awaited = [...new Set([...required, ...(isEarly ? usual : [])])].filter((name) => !seen.has(name)).sort();
  if (awaited.length > 0) return { checks: 'pending', awaited };
  const mayCome = (hasWorkflow && isEarly && runs.length === 0) || (isUnsure && now - pushedAt < grace.unsure);
  return { checks: mayCome ? 'pending' : 'passed' };
}

/** Earlier pull requests, or commits of the base, that show which checks are usual. */
export const lookBack = 3;

/**
 * Whether a workflow in these folders starts on pull requests. If somebody has just pushed the head, it is not fetched
 * yet. Such a head is not merged unchecked either.
 */
export const hasWorkflowIn = async (git: Git, head: string, folders: string[]) =>
  (await git.text(['grep', '-lwE', 'pull_request(_target)?', head, '--', ...folders], { allow: [1, 128] })) !== '';
