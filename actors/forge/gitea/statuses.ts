import { z } from 'zod';
import { text } from '../answers.js';
import type { CheckRun } from '../checks.js';
import { time } from './fields.js';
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
export const jobIn = (link: string) => /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(link)?.[0];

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
