import { z } from 'zod';
import { text } from '../answers.js';
import type { CheckRun } from '../checks.js';
import { type Api, pageInfo, pageOf } from './api.js';

const results: Record<string, CheckRun['result']> = {
  '': 'pending',
  PENDING: 'pending',
  EXPECTED: 'pending',
  SUCCESS: 'passed',
  NEUTRAL: 'passed',
  SKIPPED: 'passed',
  CANCELLED: 'cancelled',
  STALE: 'cancelled',
};

/** gh prints a missing time as one in the year 1. */
const time = text.transform((given) => Math.max(0, Date.parse(given) || 0));

/** A check run has a name, and a conclusion that is empty until it ends. A commit status has a context and a state. */
const outcome = z
  .object({ name: text, context: text, conclusion: text, state: text })
  .extend({ startedAt: time, completedAt: time, createdAt: time });

const runOf = (run: z.infer<typeof outcome>, workflow: string): CheckRun => ({
  name: run.name || run.context,
  workflow,
  result: results[run.conclusion || run.state] ?? 'failed',
  startedAt: run.startedAt || run.createdAt,
  endedAt: run.completedAt || run.startedAt || run.createdAt,
});

/** A run as `gh pr` prints it. */
export const printedRun = outcome.extend({ workflowName: text }).transform((run) => runOf(run, run.workflowName));

/** Unlike REST, this names each run's workflow, and brings its annotations along. */
const runsQuery = `query CommitChecks($owner: String!, $name: String!, $commit: GitObjectID!, $after: String) {
  repository(owner: $owner, name: $name) {
    object(oid: $commit) {
      ... on Commit {
        statusCheckRollup {
          contexts(first: 100, after: $after) {
            nodes {
              ... on StatusContext { id context state createdAt description targetUrl }
              ... on CheckRun {
                id databaseId name conclusion startedAt completedAt title summary detailsUrl permalink
                checkSuite { workflowRun { workflow { name } } }
                annotations(first: 20) { nodes { annotationLevel path message location { start { line } } } }
              }
            }
            ${pageInfo}
          }
        }
      }
    }
  }
}`;

const annotation = z.object({
  annotationLevel: text,
  path: text,
  message: text,
  location: z.object({ start: z.object({ line: z.number() }) }),
});

const detailedRun = outcome
  .extend({ id: z.string(), databaseId: z.number().nullish() })
  .extend({ title: text, summary: text, detailsUrl: text, permalink: text })
  .extend({ description: text, targetUrl: text })
  .extend({
    checkSuite: z.object({ workflowRun: z.object({ workflow: z.object({ name: z.string() }) }).nullable() }).nullish(),
    annotations: z.object({ nodes: z.array(annotation) }).nullish(),
  })
  .transform((run): CheckRun => {
    const workflow = run.checkSuite?.workflowRun?.workflow;
    const failures = (run.annotations?.nodes ?? [])
      .filter(({ annotationLevel }) => annotationLevel === 'FAILURE')
      .map(({ path, location, message }) => `${path}:${location.start.line}: ${message}`);
    const summary = [run.title, run.summary, run.description, ...failures].filter(Boolean).join('\n');
    const url = run.detailsUrl || run.permalink || run.targetUrl;
    // Only Actions has workflows. Its job has the number of the check run.
    const id = workflow && run.databaseId ? `job/${run.databaseId}` : run.id;
    return { ...runOf(run, workflow?.name ?? ''), id, ...(summary && { summary }), ...(url && { url }) };
  });

const runs = z
  .object({ object: z.object({ statusCheckRollup: z.object({ contexts: pageOf(detailedRun) }).nullish() }).nullable() })
  .transform(({ object }) => object?.statusCheckRollup?.contexts);

export const checksOn = (api: Api, commit: string): Promise<CheckRun[]> => api.queryAll(runsQuery, { commit }, runs);

/** The number of a run's job, if Actions made the run. */
export const jobOf = ({ id = '' }: CheckRun) => /^job\/(\d+)$/.exec(id)?.[1];
