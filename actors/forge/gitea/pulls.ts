import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { text } from '../answers.js';
import { bodyAfter, titleOf } from '../description.js';
import type { Description, OpenPull, PullHint } from '../forge.js';
import { pageSize } from './api.js';
import { unless } from './failures.js';
import { commit, labels, time } from './fields.js';
import type { Site } from './site.js';
import { stamper } from './stamps.js';

const giteaPull = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: text,
  labels,
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  merge_commit_sha: commit.nullish(),
  mergeable: z.boolean(),
  draft: z.boolean().default(false),
  comments: z.number(),
  review_comments: z.number().default(0),
  updated_at: time,
  /** `label` keeps the branch's name when the branch is deleted, whereas `ref` does not. */
  head: z.object({ label: z.string(), sha: commit, repo_id: z.number() }),
  base: z.object({ ref: z.string(), sha: commit }),
});
export type GiteaPull = z.infer<typeof giteaPull>;

export const readPull = ({ api, repo }: Site, number: number) => api.get(`${repo}/pulls/${number}`, giteaPull);

const openPulls = ({ api, repo }: Site) => api.list(`${repo}/pulls`, giteaPull, { state: 'open' });

/** One page only, so that the cost does not grow with the repository's history. */
export const latelyClosed = ({ api, repo }: Site) =>
  api.get(`${repo}/pulls`, z.array(giteaPull), { state: 'closed', sort: 'recentupdate', limit: `${pageSize}` });

export async function listPulls(site: Site): Promise<OpenPull[]> {
  const { id } = await site.pushed();
  const stampOf = stamper(site.api);
  // The base's commit and `mergeable` change without anything being done to the pull request.
  return (await openPulls(site)).map(({ mergeable: _, base, ...pull }) => {
    const lasting = { ...pull, base: base.ref };
    const branch = (pull.head.repo_id === id && pull.head.label) || null;
    return { number: pull.number, stamp: stampOf(lasting), branch, base: base.ref };
  });
}

/** How Gitea names a branch as the head of a pull request. */
const headOf = async (site: Site, branch: string) =>
  site.target.fork ? `${(await site.pushed()).owner.login}:${branch}` : branch;

/** Finds a pull request of any age, but only one of those that the branch has had into `base`. */
async function pullBetween(site: Site, base: string, branch: string) {
  const path = [base, await headOf(site, branch)].map(encodeURIComponent).join('/');
  return site.api.get(`${site.repo}/pulls/${path}`, giteaPull).catch(unless(404));
}

async function search(site: Site, branch: string, hint: PullHint & { base?: string }) {
  const { after = 0, number, base = site.target.base } = hint;
  const { id } = await site.pushed();
  const latestOf = (pulls: Array<GiteaPull | undefined>) =>
    pulls
      .filter((pull) => pull !== undefined)
      .filter((pull) => pull.head.repo_id === id && pull.head.label === branch && pull.number > after)
      .sort((a, b) => Number(b.state === 'open') - Number(a.state === 'open') || b.number - a.number)[0];

  const hinted = latestOf([number ? await readPull(site, number).catch(unless(404)) : undefined]);
  if (hinted?.state === 'open') return hinted;
  // The open ones come first, so that one which is merged meanwhile is in at least one of the lists.
  const open = latestOf(await openPulls(site));
  if (open) return open;
  const [closed, between] = await Promise.all([latelyClosed(site), pullBetween(site, base, branch)]);
  return latestOf([hinted, between, ...closed]);
}

const refs = z.array(z.object({ ref: z.string(), object: z.object({ sha: commit }) }));

/** Gitea shows the branch's present commit as the head even of a pull request that was closed before that commit. */
export async function lastHeadOf({ api, repo }: Site, { number, state, head }: GiteaPull): Promise<string> {
  if (state === 'open') return head.sha;
  const name = `refs/pull/${number}/head`;
  const one = refs.element.transform((ref) => [ref]);
  const found = await api.get(`${repo}/git/${name}`, refs.or(one)).catch(unless(404));
  return found?.find(({ ref }) => ref === name)?.object.sha ?? head.sha;
}

export async function findPull(site: Site, branch: string, hint: PullHint = {}): Promise<PullRequest | null> {
  const found = await search(site, branch, hint);
  if (!found) return null;
  return {
    number: found.number,
    url: found.html_url,
    state: found.merged ? 'merged' : found.state,
    head: await lastHeadOf(site, found),
    base: found.base.ref,
    mergeCommit: (found.merged && found.merge_commit_sha) || null,
    checks: 'pending',
    readiness: '',
  };
}

export async function describePull(
  site: Site,
  branch: string,
  description: Description,
  how: PullHint & { base?: string } = {},
): Promise<string> {
  const { api, repo, target } = site;
  const found = await search(site, branch, how);
  if (found) {
    const body = bodyAfter(found.body, description);
    if (found.state === 'open' && body !== found.body)
      await api.send('PATCH', `${repo}/pulls/${found.number}`, { body });
    return found.html_url;
  }
  const [head, base] = [await headOf(site, branch), how.base ?? target.base];
  try {
    const wanted = { head, base, title: titleOf(description), body: bodyAfter('', description) };
    return (await api.post(`${repo}/pulls`, wanted, z.object({ html_url: z.string() }))).html_url;
  } catch (error) {
    // The answer may have been lost, or the request of a killed process may have come first.
    const made = await search(site, branch, how).catch(() => undefined);
    if (!made) throw error;
    return made.html_url;
  }
}
