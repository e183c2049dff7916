import { z } from 'zod';
import { remembered } from '../expiring.js';
import type { Forge, ForgeTarget } from '../forge.js';
import { requireAccess } from './access.js';
import { checkReader } from './checks.js';
import { commentsOn, reviewsOf } from './comments.js';
import { issuesOf } from './issues.js';
import { logOf } from './logs.js';
import { mergePull } from './merging.js';
import { describePull, findPull, listPulls } from './pulls.js';
import { siteOf } from './site.js';
import { checksOn } from './statuses.js';
import { writersOf } from './writers.js';

/** Gitea or Forgejo, through the REST API. */
export function gitea(target: ForgeTarget): Forge {
  const site = siteOf(target);
  const { api, repo } = site;
  const writers = writersOf(site);
  const readLogin = async () => (await api.get('user', z.object({ login: z.string() }))).login;
  const whoAmI = remembered(readLogin, Number.POSITIVE_INFINITY);
  return {
    name: 'Gitea',
    requireAccess: async (rights) => requireAccess(site, writers, await whoAmI(), rights),
    whoAmI,
    mayWrite: writers.mayWrite,

    listPulls: () => listPulls(site),
    findPull: (branch, hint) => findPull(site, branch, hint),
    withChecks: checkReader(site),
    describePull: (branch, description, how) => describePull(site, branch, description, how),
    retargetPull: (number, base) => api.send('PATCH', `${repo}/pulls/${number}`, { base }),
    mergePull: (pull, commit, how) => mergePull(site, pull, commit, how),
    closePull: ({ number }) => api.send('PATCH', `${repo}/pulls/${number}`, { state: 'closed' }),

    checksOn: (commit) => checksOn(site, commit),
    logOf: (run) => logOf(site, run),
    reviewsOf: (pull) => reviewsOf(site, pull),
    commentsOn: (number) => commentsOn(site, number),
    addComment: (number, body) => api.send('POST', `${repo}/issues/${number}/comments`, { body }),
    editComment: (id, body) => api.send('PATCH', `${repo}/issues/comments/${id}`, { body }),

    ...issuesOf(site),
  };
}
