import { z } from 'zod';
import { bodyAfter, titleOf } from '../description.js';
import type { Description, Forge, PullHint } from '../forge.js';
import { forkOf } from './address.js';
import { type Api, pageInfo, pageOf } from './api.js';
import { stampOf } from './stamp.js';

const originFields = 'number baseRefName headRefOid isCrossRepository headRepository { id }';
const origin = z.object({
  number: z.number(),
  baseRefName: z.string(),
  headRefOid: z.string(),
  isCrossRepository: z.boolean(),
  /** Null once a fork has been deleted. */
  headRepository: z.object({ id: z.string() }).nullable(),
});

const ofBranchQuery = `query PullsOfBranch($owner: String!, $name: String!, $branch: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, first: 100, after: $after) {
      nodes { ${originFields} url body state mergeCommit { oid } }
      ${pageInfo}
    }
  }
}`;
const ofBranch = origin.extend({
  url: z.string(),
  body: z.string(),
  state: z.enum(['OPEN', 'CLOSED', 'MERGED']),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
});

const openQuery = `query OpenPulls($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: [OPEN], first: 100, after: $after) {
      nodes { ${originFields} headRefName title updatedAt lastEditedAt comments { totalCount } reviews { totalCount } }
      ${pageInfo}
    }
  }
}`;
/** The fields that are not named here go into the stamp. */
const open = origin.extend({ headRefName: z.string() }).loose();

const createMutation = `mutation PullRequestCreate($input: CreatePullRequestInput!) {
  createPullRequest(input: $input) { pullRequest { url } }
}`;
const created = z.object({ createPullRequest: z.object({ pullRequest: z.object({ url: z.string() }) }) });

const states = { OPEN: 'open', CLOSED: 'closed', MERGED: 'merged' } as const;

const pullsOf = <Node>(node: z.ZodType<Node>) =>
  z.object({ pullRequests: pageOf(node) }).transform(({ pullRequests }) => pullRequests);

async function forkIn(api: Api) {
  const address = forkOf(api.target, api.address);
  const fork = address && (await api.repository(address));
  // Two remotes may name one repository.
  return fork && fork.id !== (await api.repository()).id ? fork : undefined;
}

/** Anybody can open a pull request from a branch of the same name in a fork of their own. */
async function ownershipIn(api: Api): Promise<(pull: z.infer<typeof origin>) => boolean> {
  const fork = await forkIn(api);
  return ({ isCrossRepository, headRepository }) => (fork ? headRepository?.id === fork.id : !isCrossRepository);
}

/** Not `gh pr list`, whose limit would let others' pull requests hide ours. */
async function findOurs(api: Api, branch: string, { after = 0 }: PullHint) {
  const isOurs = await ownershipIn(api);
  const all = await api.queryAll(ofBranchQuery, { branch }, pullsOf(ofBranch));
  const ours = all.filter((each) => isOurs(each) && each.number > after).sort((a, b) => b.number - a.number);
  return ours.find(({ state }) => state === 'OPEN') ?? ours[0];
}

async function headOf(api: Api, branch: string) {
  const fork = await forkIn(api);
  if (!fork) return { headRefName: branch };
  const hasSameOwner = fork.owner.login === (await api.repository()).owner.login;
  return {
    headRefName: `${fork.owner.login}:${branch}`,
    ...(hasSameOwner && { headRepositoryId: fork.id }),
    // GitHub refuses the pull request if this is granted by anyone but the user who owns the fork.
    maintainerCanModify: !fork.isInOrganization && fork.viewerPermission === 'ADMIN',
  };
}

/** Not `gh pr create`, which cannot name a fork in the upstream's own organization. */
async function create(api: Api, branch: string, base: string, description: Description): Promise<string> {
  const input = {
    repositoryId: (await api.repository()).id,
    baseRefName: base,
    ...(await headOf(api, branch)),
    title: titleOf(description),
    body: bodyAfter('', description),
  };
  return (await api.graphql(createMutation, { input }, created)).createPullRequest.pullRequest.url;
}

type Pulls = Pick<Forge, 'listPulls' | 'findPull' | 'describePull' | 'retargetPull' | 'mergePull' | 'closePull'>;

export const pullsIn = (api: Api): Pulls => ({
  async listPulls() {
    const isOurs = await ownershipIn(api);
    return (await api.queryAll(openQuery, {}, pullsOf(open))).map((pull) => ({
      number: pull.number,
      stamp: stampOf(pull),
      branch: isOurs(pull) ? pull.headRefName : null,
      base: pull.baseRefName,
    }));
  },

  async findPull(branch, hint = {}) {
    const found = await findOurs(api, branch, hint);
    if (!found) return null;
    return {
      number: found.number,
      url: found.url,
      state: states[found.state],
      head: found.headRefOid,
      base: found.baseRefName,
      mergeCommit: found.mergeCommit?.oid ?? null,
      checks: 'pending',
      readiness: '',
    };
  },

  async describePull(branch, description, how = {}) {
    const found = await findOurs(api, branch, how);
    if (!found) {
      // The answer may have been lost, or the gh of a killed process may have come first.
      return create(api, branch, how.base ?? api.target.base, description).catch(
        async (error: unknown) => (await findOurs(api, branch, how))?.url ?? Promise.reject(error),
      );
    }
    const body = bodyAfter(found.body, description);
    // Not `gh pr edit`: older releases of it also ask for classic projects, which GitHub refuses.
    if (found.state === 'OPEN' && body !== found.body) await api.write('PATCH', `pulls/${found.number}`, { body });
    return found.url;
  },

  retargetPull: (number, base) => api.write('PATCH', `pulls/${number}`, { base }),

  async mergePull({ url }, commit, { methods, whenReady, squashBody }) {
    const settings = await api.freshRepository();
    const allowed = {
      merge: settings.mergeCommitAllowed,
      squash: settings.squashMergeAllowed,
      rebase: settings.rebaseMergeAllowed,
    };
    const method = methods.find((each) => allowed[each]) ?? 'merge';
    const body = method === 'squash' ? squashBody : undefined;
    const how = [`--${method}`, ...(whenReady ? ['--auto'] : []), ...(body ? ['--body-file=-'] : [])];
    await api.pr('merge', [url, `--match-head-commit=${commit}`, ...how], body);
  },

  closePull: async ({ url }) => void (await api.pr('close', [url])),
});
