import { GraphqlError } from './answers.js';
import { mayPush } from './rest.js';

/** GitHub gives a hundred at a time. */
function pageOf(items, after, nodeOf = (item) => item) {
  const start = Number(after ?? 0);
  const pageInfo = { hasNextPage: items.length > start + 100, endCursor: String(start + 100) };
  return { nodes: items.slice(start, start + 100).map(nodeOf), pageInfo };
}

function lastPageOf(items, before, nodeOf) {
  const end = Number(before ?? items.length);
  const start = Math.max(0, end - 100);
  const pageInfo = { hasPreviousPage: start > 0, startCursor: end > 0 ? String(start) : null };
  return { nodes: items.slice(start, end).map(nodeOf), pageInfo };
}

const pick = (from, fields) => Object.fromEntries(fields.split(' ').map((field) => [field, from[field]]));

const actorOf = (login) =>
  login && { __typename: login.endsWith('[bot]') ? 'Bot' : 'User', login: login.replace('[bot]', '') };

const runOf = ({ workflow, annotations = [], log, commit, ...run }, index) => ({
  id: `CR_${run.databaseId ?? index}`,
  ...run,
  ...(run.name && {
    checkSuite: { workflowRun: workflow ? { workflow: { name: workflow } } : null },
    annotations: { nodes: annotations },
  }),
});

const rollupOf = (runs, after) => (runs.length > 0 ? { contexts: pageOf(runs, after, runOf) } : null);

const lastCommitWith = (runs, after) => ({ nodes: [{ commit: { statusCheckRollup: rollupOf(runs, after) } }] });

const originOf = (pull) => ({
  ...pick(pull, 'number baseRefName headRefOid isCrossRepository'),
  headRepository: { id: pull.from.fullName },
});

/** All that gh's own commands ask of a pull request. */
function viewOf(pull, after) {
  const { hosted } = pull;
  const runs = hosted.checksOn(pull.headRefOid, pull);
  const hasPassed = (name) => runs.some((run) => run.name === name && run.conclusion === 'SUCCESS');
  const required = pull.baseRefName === 'main' ? Object.values(hosted.required).flat() : [];
  return {
    ...originOf(pull),
    ...pick(pull, 'id url title body state headRefName headRepositoryOwner mergeCommit'),
    mergeStateStatus: hosted.refusal || !required.every(hasPassed) ? 'BLOCKED' : 'CLEAN',
    commits: { nodes: [{ commit: { oid: pull.headRefOid } }] },
    statusCheckRollup: lastCommitWith(runs, after),
  };
}

const lastEditOf = ({ revisions }) => revisions.at(-1)?.editedAt ?? null;

const nameWithOwnerOf = ({ owner, name, renamedTo }) => `${owner}/${renamedTo ?? name}`;

function historyOf(issue, before) {
  const events = issue.events.filter(({ type }) => type !== 'ClosedEvent');
  const eventOf = ({ type, by, ...event }) => ({ __typename: type, actor: actorOf(by), ...event });
  return {
    ...pick(issue, 'url state title body createdAt'),
    author: actorOf(issue.author),
    repository: { nameWithOwner: nameWithOwnerOf(issue.hosted) },
    labels: { nodes: issue.labels.map((name) => ({ name })) },
    lastEditedAt: lastEditOf(issue),
    userContentEdits: { totalCount: issue.revisions.length, nodes: issue.revisions.toReversed() },
    timelineItems: lastPageOf(events, before, eventOf),
  };
}

function pullIn(hosted, number) {
  const pull = hosted.pulls.find((each) => each.number === Number(number));
  if (pull) return pull;
  const message = `Could not resolve to a PullRequest with the number of ${number}.`;
  throw new GraphqlError('NOT_FOUND', message, ['repository', 'pullRequest'], { repository: { pullRequest: null } });
}

/** Each gives the `repository` of its answer. */
const queries = {
  RepositoryInfo: ({ hosted, login }) => ({
    id: hosted.fullName,
    name: hosted.renamedTo ?? hosted.name,
    owner: { login: hosted.owner },
    isInOrganization: !(hosted.owner in hosted.permissions),
    isArchived: hosted.isArchived,
    hasIssuesEnabled: hosted.hasIssues,
    viewerPermission: hosted.permissions[login] ?? null,
    ...{ mergeCommitAllowed: true, squashMergeAllowed: true, rebaseMergeAllowed: false },
  }),
  IssuesAccess: ({ hosted }) => ({ issues: { nodes: hosted.issues.slice(0, 1).map(({ number }) => ({ number })) } }),
  IssueHistory({ hosted, number, before }) {
    const issue = hosted.issues.find((each) => each.number === number && !each.gone);
    if (issue) return { nameWithOwner: nameWithOwnerOf(hosted), issue: historyOf(issue, before) };
    const message = `Could not resolve to an Issue with the number of ${number}.`;
    throw new GraphqlError('NOT_FOUND', message, ['repository', 'issue'], { repository: { issue: null } });
  },
  PullsOfBranch({ hosted, branch, after }) {
    const found = hosted.pulls.filter(({ headRefName }) => headRefName === branch);
    return { pullRequests: pageOf(found, after, (pull) => viewOf(pull)) };
  },
  OpenPulls({ hosted, after }) {
    const nodeOf = (pull) => ({
      ...originOf(pull),
      ...pick(pull, 'headRefName title updatedAt'),
      lastEditedAt: lastEditOf(pull),
      comments: { totalCount: pull.comments.length },
      reviews: { totalCount: pull.reviews.filter(({ submittedAt }) => submittedAt).length },
    });
    const open = hosted.pulls.filter(({ state }) => state === 'OPEN');
    return { pullRequests: pageOf(open, after, nodeOf) };
  },
  ReviewThreads({ hosted, number, after }) {
    const firsts = pullIn(hosted, number).remarks.filter(({ to }) => !to);
    const threadOf = ({ id, isResolved = false }) => ({ isResolved, comments: { nodes: [{ id: `PRRC_${id}` }] } });
    return { pullRequest: { reviewThreads: pageOf(firsts, after, threadOf) } };
  },
  CommitChecks({ hosted, commit, after }) {
    const pull = hosted.pulls.findLast(({ headRefOid }) => headRefOid === commit);
    return { object: { statusCheckRollup: rollupOf(hosted.checksOn(commit, pull), after) } };
  },
  PullRequestList({ hosted, state, baseBranch, limit }) {
    const found = hosted.pulls.filter((each) => state.includes(each.state) && each.baseRefName === baseBranch);
    const earlier = hosted.earlier.map((runs) => ({ statusCheckRollup: lastCommitWith(runs) }));
    const nodes = [...found.toReversed().map((each) => viewOf(each)), ...earlier].slice(0, limit);
    return { pullRequests: { nodes, totalCount: nodes.length } };
  },
  PullRequestByNumber: ({ hosted, pr_number }) => ({ pullRequest: viewOf(pullIn(hosted, pr_number)) }),
};

function headRepositoryOf({ github, hosted, input }, owner) {
  if (input.headRepositoryId) return github.find(...input.headRepositoryId.split('/'));
  return !owner || owner === hosted.owner ? hosted : hosted.forks.find((fork) => fork.owner === owner);
}

/** These name a repository or a pull request by its id, and give all the `data` of their answer. */
const byId = {
  PullRequestStatusChecks: ({ pull, endCursor }) => ({ node: viewOf(pull, endCursor) }),
  PullRequestCreate(call) {
    const { hosted, input, login } = call;
    const [headRefName, owner] = input.headRefName.split(':').reverse();
    const from = headRepositoryOf(call, owner);
    if (!from) throw new GraphqlError('UNPROCESSABLE', 'Head ref must be a branch');
    if (from !== hosted && from.owner !== login && input.maintainerCanModify !== false)
      throw new GraphqlError('UNPROCESSABLE', "Fork collab can't be granted by someone without permission");
    const pull = hosted.create({ ...pick(input, 'title body baseRefName'), headRefName, from, by: login });
    return { createPullRequest: { pullRequest: { url: pull.url } } };
  },
  PullRequestClose({ pull, login }) {
    pull.close(login);
    return { closePullRequest: { pullRequest: { id: pull.id } } };
  },
  PullRequestAutoMerge({ pull, input }) {
    pull.autoMerge = input.mergeMethod;
    return { enablePullRequestAutoMerge: { clientMutationId: '' } };
  },
  async PullRequestMerge({ hosted, pull, input, login }) {
    if (!mayPush(hosted, login)) throw new GraphqlError('FORBIDDEN', `${login} does not have the correct permissions`);
    if (hosted.refusal) throw new GraphqlError('UNPROCESSABLE', hosted.refusal);
    if (pull.state !== 'OPEN') throw new GraphqlError('UNPROCESSABLE', 'Pull Request is not mergeable');
    if (input.expectedHeadOid !== pull.headRefOid) throw new GraphqlError('UNPROCESSABLE', 'Head branch was modified.');
    await hosted.merge(pull, input.mergeMethod, { ...input, by: login });
    return { mergePullRequest: { clientMutationId: '' } };
  },
};

async function dataOf(github, name, { query, variables = {} }, login) {
  if (name === 'Viewer') return { viewer: { login } };
  // gh asks what the server's schema has.
  if (query.includes('__type(')) {
    const aliases = [...query.matchAll(/(\w+): ?__type\(/g)];
    return Object.fromEntries(aliases.map(([, alias]) => [alias, { fields: [] }]));
  }
  if (!(name in queries || name in byId)) throw new Error(`The stand-in does not know this: ${query}`);
  const id = variables.input?.pullRequestId ?? variables.input?.repositoryId ?? variables.id;
  const [owner, repo, number] = id?.split('/') ?? [variables.owner, variables.repo ?? variables.name];
  const hosted = github.find(owner, repo);
  if (!hosted) {
    const message = `Could not resolve to a Repository with the name '${owner}/${repo}'.`;
    throw new GraphqlError('NOT_FOUND', message, ['repository'], { repository: null });
  }
  const call = { ...variables, github, hosted, login, pull: number && pullIn(hosted, number) };
  return name in queries ? { repository: queries[name](call) } : byId[name](call);
}

/** The name of a GraphQL operation, and a function that carries it out. */
export function graphqlCall(github, { given, login }) {
  const name = /\b(?:query|mutation) (\w+)/.exec(given.query)?.[1];
  return { name, carryOut: async () => ({ body: { data: await dataOf(github, name, given, login) } }) };
}
