import { setTimeout as pause } from 'node:timers/promises';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { Refusal } from '../../../plan/refusal.js';
import type { MergeMethod } from '../forge.js';
import { isDenial } from './failures.js';
import { type GiteaPull, readPull } from './pulls.js';
import { readRepository, type Site } from './site.js';

/** How long Gitea is given to work out whether it can merge, and the longest pause meanwhile, in milliseconds. */
const patience = 30_000;
const longestPause = 2000;

/**
 * Gitea shows a conflict just as it shows a pull request that it is still looking at, so git is asked which it is.
 * False if one of the commits has not been fetched.
 */
export async function hasConflict({ target }: Site, { base, head }: GiteaPull): Promise<boolean> {
  const trial = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '--end-of-options', base.sha, head.sha];
  // The tree is followed by a line for each file in conflict.
  return (await target.git.text(trial, { allow: [1, 128] })).trim().includes('\n');
}

async function firstAllowed({ api, fullName }: Site, methods: MergeMethod[]): Promise<MergeMethod> {
  const settings = await readRepository(api, fullName);
  const allowed = {
    merge: settings.allow_merge_commits,
    squash: settings.allow_squash_merge,
    rebase: settings.allow_rebase,
  };
  const method = methods.find((each) => allowed[each]);
  if (method) return method;
  throw new Refusal(
    'environment',
    `${fullName} allows none of these ways to merge: ${methods.join(', ')}.`,
    `Allow one at ${api.server}/${fullName}/settings, or merge it yourself.`,
  );
}

export async function mergePull(
  site: Site,
  { number, url }: PullRequest,
  commit: string,
  { methods, squashBody }: { methods: MergeMethod[]; squashBody: string },
): Promise<void> {
  const method = await firstAllowed(site, methods);
  const how = { Do: method, head_commit_id: commit, ...(method === 'squash' && { MergeMessageField: squashBody }) };
  const refusal = (why: string) => new Refusal('environment', `${url} ${why}.`, `See it: ${url}`);
  const deadline = Date.now() + patience;
  for (let wait = 100; ; wait = Math.min(wait * 2, longestPause)) {
    try {
      return await site.api.send('POST', `${site.repo}/pulls/${number}/merge`, how);
    } catch (error) {
      if (!isDenial(error, 405) || !/try again later/i.test(error.said)) throw error;
    }
    const pull = await readPull(site, number);
    if (pull.head.sha !== commit) throw refusal('has had another push');
    if (await hasConflict(site, pull)) throw refusal(`conflicts with ${pull.base.ref}`);
    if (Date.now() > deadline) throw refusal('has a conflict, or Gitea is still working out whether it has');
    await pause(wait);
  }
}
