import { z } from 'zod';
import { jsonIn } from '../../files.js';
import { text } from '../answers.js';
import { pageSize } from './api.js';
import { label, login, time } from './fields.js';
import type { Site } from './site.js';

const event = z.object({
  id: z.number(),
  type: z.string(),
  user: login,
  created_at: time,
  /** `1` if a label was put on. */
  body: text,
  label: label.nullish(),
  old_title: text,
  review_id: z.number().nullish(),
});
export type IssueEvent = z.infer<typeof event>;

/**
 * An issue's events, oldest first. Gitea drops from each page the events that we may not see, and counts only the rest,
 * so even an empty page is not surely the last. Hence it is first asked for no page, to which it answers with them all.
 */
export async function timelineOf({ api, repo }: Site, number: number): Promise<IssueEvent[]> {
  const seen = new Map<number, IssueEvent>();
  const read = async (query: Record<string, string>) => {
    const events = await api.get(`${repo}/issues/${number}/timeline`, z.array(event.nullable()).nullable(), query);
    const fresh = (events ?? []).filter((each) => each !== null).filter(({ id }) => !seen.has(id));
    for (const each of fresh) seen.set(each.id, each);
    return fresh.length;
  };
  const limit = `${pageSize}`;
  await read({ limit });
  // A server that gives the first page instead has more on the second.
  for (let page = 2; await read({ limit, page: `${page}` }); page++);
  return [...seen.values()].sort((a, b) => a.id - b.id);
}

/** Before Gitea 1.22, an edit through the API left no trace in the history. Forgejo has version numbers of its own. */
export async function recordsEveryEdit({ api }: Site): Promise<boolean> {
  const { version } = await api.get('version', z.object({ version: z.string() }));
  const [major = 0, minor = 0] = version.split('.').map((part) => Number.parseInt(part, 10));
  return version.includes('+gitea-') ? major >= 11 : major > 1 || (major === 1 && minor >= 22);
}

const revisions = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/**
 * When an issue's body was last edited: 0 if never, and undefined if the server does not say. The API has no such
 * history. The web page has one, which takes no token, so only a public repository gives it.
 */
export async function lastEditOf(site: Site, number: number): Promise<number | undefined> {
  const path = `${(await site.upstream()).full_name}/issues/${number}/content-history/list?comment_id=0`;
  const history = revisions.safeParse(jsonIn((await site.api.anonymously(path, 'application/json')) ?? '')).data;
  if (!history) return undefined;
  // The time is the last thing in an entry's HTML. The editor's name, which comes before it, is escaped.
  const times = (history.results ?? []).map(({ name }) => Date.parse(/.*\sdatetime="([^"]+)"/s.exec(name)?.[1] ?? ''));
  return times.some(Number.isNaN) ? undefined : Math.max(0, ...times);
}
