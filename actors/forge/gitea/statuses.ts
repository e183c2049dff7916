import { z } from 'zod';
import type { CheckRun } from '../checks.js';
import { unless } from './failures.js';
import { text, time } from './fields.js';
import type { Site } from './site.js';

const status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: text,
  target_url: text,
  created_at: time,
  creator: z.object({ id: z.number() }).nullish(),
});
type Status = z.infer<typeof status>;

const results: Record<string, CheckRun['result']> = {
  pending: 'pending',
  success: 'passed',
  warning: 'passed',
  skipped: 'passed',
};

/** The end of the link to a job of Gitea Actions. */
const jobIn = (link: string) => /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(link)?.[0];

function runOf(commit: string, last: Status, startedAt: number): CheckRun {
  // Actions has no account, so a status that has a real creator is not from Actions, whatever its link says.
  const job = (last.creator?.id ?? 0) > 0 ? undefined : jobIn(last.target_url);
  const result = job && /cancelled/i.test(last.description) ? 'cancelled' : (results[last.status] ?? 'failed');
  return {
    name: last.context,
    workflow: '',
    result,
    startedAt,
    endedAt: result === 'pending' ? 0 : last.created_at,
    summary: last.description || undefined,
    url: last.target_url || undefined,
    id: job && commit + job,
  };
}

/** Gitea lists every status that a check has reported. The last one says how the check stands. */
export async function checksOn({ api, repo }: Site, commit: string): Promise<CheckRun[]> {
  const statuses = await api.list(`${repo}/statuses/${encodeURIComponent(commit)}`, status, { sort: 'highestindex' });
  const runs = new Map<string, CheckRun>();
  for (const each of statuses.sort((a, b) => a.id - b.id)) {
    const before = runs.get(each.context);
    runs.set(each.context, runOf(commit, each, before?.result === 'pending' ? before.startedAt : each.created_at));
  }
  // Actions gives its links without the server.
  return [...runs.values()].map((run) =>
    run.url?.startsWith('/') ? { ...run, url: new URL(api.server).origin + run.url } : run,
  );
}

const longestLog = 1_000_000;
const linked = z.array(z.object({ id: z.number(), html_url: z.string() }));

/** The numbers in a job's link are not the ids that the API takes, so the job is found by its link. */
async function findJob({ api, repo }: Site, commit: string, job: string): Promise<number | undefined> {
  async function find(path: string, key: string, query: Record<string, string>, end: string) {
    const seen = new Set<number>();
    for (let page = 1; ; page++) {
      const answer = await api.get(`${repo}/actions/${path}`, z.looseObject({}), { ...query, page: `${page}` });
      const fresh = (linked.safeParse(answer[key]).data ?? []).filter(({ id }) => !seen.has(id));
      const found = fresh.find(({ html_url }) => html_url.endsWith(end));
      if (found || fresh.length === 0) return found?.id;
      for (const { id } of fresh) seen.add(id);
    }
  }
  const run = await find('runs', 'workflow_runs', { head_sha: commit }, job.replace(/\/jobs\/\d+$/, ''));
  return run === undefined ? undefined : find(`runs/${run}/jobs`, 'jobs', {}, job);
}

export async function logOf(site: Site, { id = '' }: CheckRun): Promise<string | undefined> {
  const job = jobIn(id);
  if (!job) return undefined;
  // Older servers have no such API, and a log expires.
  const found = await findJob(site, id.slice(0, -job.length), job).catch(unless(403, 404));
  if (found === undefined) return undefined;
  return site.api.tail(`${site.repo}/actions/jobs/${found}/logs`, longestLog).catch(unless(403, 404));
}
