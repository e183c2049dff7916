import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { remembered } from '../expiring.js';
import type { ForgeTarget } from '../forge.js';
import { fullNameOf, serverOf } from './address.js';
import { Api } from './api.js';
import { unless } from './failures.js';

const repository = z.object({
  id: z.number(),
  full_name: z.string(),
  owner: z.object({ login: z.string() }),
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean(), pull: z.boolean() }),
  has_issues: z.boolean(),
  external_tracker: z.object({}).nullish(),
  has_pull_requests: z.boolean(),
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
});

export async function readRepository(api: Api, fullName: string) {
  const found = await api.get(`repos/${fullName}`, repository).catch(unless(404));
  if (found) return found;
  throw new Refusal(
    'environment',
    `Gitea at ${api.server} has no repository ${fullName} that the login of GITEA_TOKEN may read.`,
    "Check the remote's URL and forge.url, or give the login access.",
  );
}

/** One repository on one server, and the way to it. */
export function siteOf(target: ForgeTarget) {
  const api = new Api(serverOf(target));
  const [fullName, pushedName] = [fullNameOf(target), fullNameOf(target.fork ?? target)];
  const upstream = remembered(() => readRepository(api, fullName));
  return {
    target,
    api,
    fullName,
    pushedName,
    /** The repository's path in the API. */
    repo: `repos/${fullName}`,
    upstream,
    /** The repository that branches are pushed to. */
    pushed: target.fork ? remembered(() => readRepository(api, pushedName)) : upstream,
  };
}
export type Site = ReturnType<typeof siteOf>;
