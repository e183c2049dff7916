import { z } from 'zod';
import { longestLog } from '../answers.js';
import type { CheckRun } from '../checks.js';
import { unless } from './failures.js';
import type { Site } from './site.js';
import { jobIn } from './statuses.js';

const linked = z.array(z.object({ id: z.number(), html_url: z.string() }));

/** The id of the run or job whose link has this end. The numbers in a link need not be the ids that the API takes. */
async function idOf({ api, repo }: Site, path: string, key: string, end: string, query: Record<string, string> = {}) {
  const seen = new Set<number>();
  for (let page = 1; ; page++) {
    const asked = api.get(`${repo}/actions/${path}`, z.looseObject({}), { ...query, page: `${page}` });
    const answer = await asked.catch(unless(403, 404));
    const fresh = (linked.safeParse(answer?.[key]).data ?? []).filter(({ id }) => !seen.has(id));
    const found = fresh.find(({ html_url }) => html_url.endsWith(end));
    if (found || fresh.length === 0) return found?.id;
    for (const { id } of fresh) seen.add(id);
  }
}

export async function logOf(site: Site, { id = '' }: CheckRun): Promise<string | undefined> {
  const job = jobIn(id);
  if (!job) return undefined;
  const [commit, run] = [id.slice(0, -job.length), job.replace(/\/jobs\/\d+$/, '')];
  const runId = await idOf(site, 'runs', 'workflow_runs', run, { head_sha: commit });
  const jobId = runId && (await idOf(site, `runs/${runId}/jobs`, 'jobs', job));
  if (jobId) return site.api.tail(`${site.repo}/actions/jobs/${jobId}/logs`, longestLog).catch(unless(403, 404));
  // Gitea 1.25 lists runs only for the repository's owner. A public repository offers its logs to everyone.
  return site.api.anonymously(`${(await site.upstream()).full_name}${job}/logs`, 'text/plain', longestLog);
}
