import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { bodyAfter, titleOf } from '../description.js';
import type { Forge, ForgeTarget } from '../forge.js';
import { withChecks } from './checks.js';
import { gh, repoOf, restOf } from './gh.js';

const repository = z.object({
  viewerPermission: z.string().nullable(),
  mergeCommitAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
});

async function viewRepository(target: ForgeTarget) {
  const fields = Object.keys(repository.shape).join();
  return repository.parse(JSON.parse(await gh(target, ['repo', 'view', '--json', fields, '--', repoOf(target)])));
}

const listed = z.object({
  number: z.number(),
  url: z.string(),
  body: z.string(),
  state: z.enum(['OPEN', 'CLOSED', 'MERGED']),
  headRefOid: z.string(),
  isCrossRepository: z.boolean(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
});

async function findListed(target: ForgeTarget, branch: string, after = 0) {
  const fields = Object.keys(listed.shape);
  const args = ['pr', 'list', `--repo=${repoOf(target)}`, `--head=${branch}`, '--state=all', `--json=${fields.join()}`];
  const all = z.array(listed).parse(JSON.parse(await gh(target, args)));
  const ours = all.filter((each) => !each.isCrossRepository && each.number > after).sort((a, b) => b.number - a.number);
  return ours.find(({ state }) => state === 'OPEN') ?? ours[0];
}

const states = { OPEN: 'open', CLOSED: 'closed', MERGED: 'merged' } as const;

/** GitHub, through its `gh` program. */
export const gitHub = (target: ForgeTarget): Forge => ({
  name: 'GitHub',

  async requireAccess() {
    const { viewerPermission } = await viewRepository(target);
    if (viewerPermission === 'READ' || viewerPermission === 'TRIAGE') {
      const remedy = 'Log in as someone who may: gh auth login';
      throw new Refusal('environment', `gh's login may not push to ${repoOf(target)}.`, remedy);
    }
  },

  async findPull(branch, { after } = {}) {
    const found = await findListed(target, branch, after);
    if (!found) return null;
    return {
      number: found.number,
      url: found.url,
      state: states[found.state],
      head: found.headRefOid,
      mergeCommit: found.mergeCommit?.oid ?? null,
      checks: 'pending',
      readiness: '',
    };
  },

  withChecks: (pull, pushedAt) => withChecks(target, pull, pushedAt),

  async describePull(branch, description, { after } = {}) {
    const found = await findListed(target, branch, after);
    if (!found) {
      const title = titleOf(description);
      const args = [`--repo=${repoOf(target)}`, `--head=${branch}`, `--base=${target.base}`, `--title=${title}`];
      return gh(target, ['pr', 'create', ...args, '--body-file=-'], bodyAfter('', description)).then(
        (said) => said.slice(said.lastIndexOf('\n') + 1),
        // The answer may have been lost, or the gh of a killed process may have come first.
        async (error) => (await findListed(target, branch, after))?.url ?? Promise.reject(error),
      );
    }
    const body = bodyAfter(found.body, description);
    if (found.state === 'OPEN' && body !== found.body) {
      // Not `gh pr edit`: older releases of it also ask for classic projects, which GitHub refuses.
      const { host, repo } = restOf(found.url);
      const path = `${repo}/pulls/${found.number}`;
      await gh(target, ['api', host, '--method=PATCH', path, '--input=-'], JSON.stringify({ body }));
    }
    return found.url;
  },

  async mergePull({ url }, commit, { methods, whenReady, squashBody }) {
    const settings = await viewRepository(target);
    const allowed = {
      merge: settings.mergeCommitAllowed,
      squash: settings.squashMergeAllowed,
      rebase: settings.rebaseMergeAllowed,
    };
    const method = methods.find((each) => allowed[each]) ?? 'merge';
    const body = method === 'squash' ? squashBody : undefined;
    const how = [`--${method}`, ...(whenReady ? ['--auto'] : []), ...(body ? ['--body-file=-'] : [])];
    await gh(target, ['pr', 'merge', url, `--repo=${repoOf(target)}`, `--match-head-commit=${commit}`, ...how], body);
  },

  closePull: async ({ url }) => void (await gh(target, ['pr', 'close', url, `--repo=${repoOf(target)}`])),
});
