import { gitHubFor, ran } from '../delivery/github.js';

const reviewStates = { approves: 'APPROVED', requestsChanges: 'CHANGES_REQUESTED', comments: 'COMMENTED' };
const conclusions = { pending: undefined, passed: 'SUCCESS', failed: 'FAILURE' };

/** The stand-in for GitHub, as the scenarios that run on every forge drive one. `github` and `upstream` are its own parts. */
export async function gitHubHost(repo, { fork = false } = {}) {
  const github = await gitHubFor(repo);
  const upstream = await github.host('shop', repo.dir, { owner: 'owner' });
  const pushedTo = fork ? await github.fork(upstream) : upstream;
  if (fork) {
    upstream.permission = 'READ';
    // A repository on disk does not know who pushes.
    await repo.git('config', 'remote.origin.receivepack', 'echo "Permission to owner/shop denied to bot." >&2; false');
  }

  function numbered(number) {
    upstream.refresh();
    return upstream.numbered(number);
  }

  return {
    kind: 'github',
    plan: fork ? { forge: { fork: 'fork' } } : {},
    env: github.env,
    bare: upstream.bare,
    github,
    upstream,

    openIssue: async (given) => upstream.openIssue(given).number,
    label: async (number, { by, name } = {}) => numbered(number).label(name, by),
    unlabel: async (number, { by, name } = {}) => numbered(number).unlabel(name, by),
    editIssue: async (number, change) => numbered(number).edit(change),
    block: async (number, blocker) => void numbered(number).blockers.push(numbered(blocker)),
    close: async (number, { by } = {}) => numbered(number).close(by),
    reopen: async (number, { by } = {}) => numbered(number).reopen(by),
    issue: async (number) => ({ state: numbered(number).state === 'OPEN' ? 'open' : 'closed' }),

    comment: async (number, body, { by } = {}) => void numbered(number).comment(body, by),
    editComment: async (number, id, body) =>
      void Object.assign(
        numbered(number).comments.find((each) => each.id === id),
        { body },
      ),
    retarget: async (number, baseRefName) => void Object.assign(numbered(number), { baseRefName }),
    comments: async (number) => numbered(number).comments.map(({ id, author, body }) => ({ id, author, body })),

    async pulls() {
      upstream.refresh();
      return upstream.pulls.map(({ number, title, body, headRefName, baseRefName, headRefOid, state }) => ({
        ...{ number, title, body },
        ...{ branch: headRefName, base: baseRefName, head: headRefOid, state: state.toLowerCase() },
      }));
    },

    async review(number, { verdict, ...review }) {
      numbered(number).review({ ...review, state: reviewStates[verdict] });
    },

    async setCheck(commit, { name, result, summary, log }) {
      const run = upstream.addRun(commit, ran(name, conclusions[result], { workflow: 'CI', summary, log }));
      run.detailsUrl = `${upstream.url}/actions/runs/1/job/${run.databaseId}`;
    },

    async merge(number, { method = 'squash', deletesBranch = false, by } = {}) {
      const pull = numbered(number);
      if (pull.state !== 'OPEN') throw new Error(`Pull request ${number} is not open`);
      await upstream.merge(pull, method.toUpperCase(), { by });
      if (deletesBranch) await pull.from.deleteBranch(pull.headRefName);
    },

    push: (branch, script) => (branch !== 'main' && pushedTo.has(branch) ? pushedTo : upstream).push(branch, script),
    branches: () => pushedTo.branches(),

    async outage(kind) {
      github.outage = kind ?? undefined;
    },
    requests: async () => github.requests.length,
  };
}
