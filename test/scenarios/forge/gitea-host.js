import { appendFileSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../driver.js';
import { proxyTo } from './gitea-proxy.js';
import { startGitea } from './gitea-server.js';

export { hasGitea } from './gitea-server.js';

let starting;
let repositories = 0;
const proxies = [];

/** The one server of a test file. Only the first call's `settings` count. */
export function sharedGitea(settings) {
  starting ??= startGitea(settings);
  return starting;
}

export async function closeGitea() {
  for (const proxy of proxies.splice(0)) proxy.close();
  const server = await starting?.catch(() => undefined);
  starting = undefined;
  await server?.remove();
}

const events = { approves: 'APPROVED', requestsChanges: 'REQUEST_CHANGES', comments: 'COMMENT' };
const states = { pending: 'pending', passed: 'success', failed: 'failure' };

/** Makes the repository and its fork, and connects the checkout to them. Returns their full names. */
async function publish(server, repo, { fork, organisation, isPrivate }) {
  const name = `project-${++repositories}`;
  const upstream = `${organisation ?? 'owner'}/${name}`;
  const settings = { name, default_branch: 'main', private: isPrivate };
  await server.api('owner', 'POST', organisation ? `orgs/${organisation}/repos` : 'user/repos', settings);
  const admit = (by, where, login, permission) =>
    server.api(by, 'PUT', `repos/${where}/collaborators/${login}`, { permission });
  await admit('owner', upstream, 'mate', 'write');
  await admit('owner', upstream, 'bot', fork ? 'read' : 'write');
  await server.api('owner', 'POST', `repos/${upstream}/labels`, { name: 'ashore', color: '#0055aa' });

  const credentials = `${server.url.replace('//', `//bot:${server.tokens.bot}@`)}\n`;
  appendFileSync(join(repo.scratch, '.git-credentials'), credentials);
  const config = `[credential]\nhelper = store\n[safe]\ndirectory = ${server.bareOf(upstream)}\n`;
  appendFileSync(join(repo.scratch, '.gitconfig'), config);
  await repo.git('remote', 'add', 'origin', `${server.url}/${upstream}.git`);
  await repo.git(...as(server, 'owner'), 'push', '--quiet', '--set-upstream', 'origin', 'main');
  // Gitea takes note of a push in the background, and has no pull requests for a repository that it thinks empty.
  await until(async () => !(await server.api('owner', 'GET', `repos/${upstream}`)).empty, 'the first push');
  if (!fork) return { upstream, pushed: upstream };

  const pushed = (await server.api('bot', 'POST', `repos/${upstream}/forks`, {})).full_name;
  await admit('bot', pushed, 'mate', 'write');
  await repo.git('remote', 'add', 'fork', `${server.url}/${pushed}.git`);
  return { upstream, pushed };
}

/** The options that make git act as this login. */
const as = (server, login) => [
  '-c',
  `http.extraHeader=Authorization: Basic ${btoa(`${login}:${server.tokens[login]}`)}`,
];

/** Puts `repo` on a real Gitea, and gives the means to act there as its people do. */
export async function giteaHost(repo, { fork = false, organisation, isPrivate = false, subPath } = {}) {
  const server = await sharedGitea();
  // An earlier test may have left it stopped.
  await server.start();
  const { upstream, pushed } = await publish(server, repo, { fork, organisation, isPrivate });
  const proxy = await proxyTo(server.url, (...request) => host.onRequest?.(...request), subPath);
  proxies.push(proxy);
  const env = { GITEA_TOKEN: server.tokens.bot };
  Object.assign(repo.env, env);

  const api = (method, path, body, by = 'owner') => server.api(by, method, `repos/${upstream}${path}`, body);
  async function all(path) {
    const entries = [];
    for (let page = 1; ; page++) {
      const more = await api('GET', `${path}&limit=50&page=${page}`);
      if (more.length === 0) return entries;
      entries.push(...more);
    }
  }
  async function labelId(name) {
    const found = (await all('/labels?')).find((label) => label.name === name);
    return (found ?? (await api('POST', '/labels', { name, color: '#0055aa' }))).id;
  }
  async function branchesOf(fullName) {
    const format = '--format=%(refname:lstrip=2)';
    const names = await repo.git(`--git-dir=${server.bareOf(fullName)}`, 'for-each-ref', format, 'refs/heads');
    return names.split('\n').filter(Boolean);
  }
  const edit = async (n, change, by) => void (await api('PATCH', `/issues/${n}`, change, by));

  const host = {
    kind: 'gitea',
    plan: { forge: { kind: 'gitea', url: proxy.url, ...(fork && { fork: 'fork' }) } },
    env,
    bare: server.bareOf(upstream),
    server,
    onRequest: undefined,
    /** For what only Gitea has: the repository's `owner/name`, and its part of the API. */
    fullName: upstream,
    api,

    openIssue: async ({ title, body = '', by }) => (await api('POST', '/issues', { title, body }, by)).number,
    async label(n, { by, name = 'ashore' } = {}) {
      await api('POST', `/issues/${n}/labels`, { labels: [await labelId(name)] }, by);
    },
    async unlabel(n, { by, name = 'ashore' } = {}) {
      await api('DELETE', `/issues/${n}/labels/${await labelId(name)}`, undefined, by);
    },
    editIssue: (n, { title, body, by }) => edit(n, { title, body }, by),
    async block(n, blocker) {
      const [owner, name] = upstream.split('/');
      await api('POST', `/issues/${n}/dependencies`, { owner, repo: name, index: blocker });
    },
    close: (n, { by } = {}) => edit(n, { state: 'closed' }, by),
    reopen: (n, { by } = {}) => edit(n, { state: 'open' }, by),
    issue: async (n) => ({ state: (await api('GET', `/issues/${n}`)).state }),

    comment: async (n, body, { by } = {}) => void (await api('POST', `/issues/${n}/comments`, { body }, by)),
    editComment: async (_, id, body) => void (await api('PATCH', `/issues/comments/${id}`, { body })),
    retarget: async (n, base) => void (await api('PATCH', `/pulls/${n}`, { base })),
    comments: async (n) =>
      (await api('GET', `/issues/${n}/comments`)).map(({ id, user, body }) => ({ id, author: user.login, body })),

    pulls: async () =>
      (await all('/pulls?state=all'))
        .map(({ number, title, body, head, base, merged, state }) => ({
          ...{ number, title, body, branch: head.label, base: base.ref, head: head.sha },
          state: merged ? 'merged' : state,
        }))
        .sort((a, b) => a.number - b.number),
    async review(n, { by, verdict = 'comments', body = '', remarks = [] }) {
      const comments = remarks.map(({ file, line, body }) => ({ path: file, new_position: line, body }));
      await api('POST', `/pulls/${n}/reviews`, { event: events[verdict], body, comments }, by);
    },
    async setCheck(commit, { name, result, summary }) {
      await api('POST', `/statuses/${commit}`, { context: name, state: states[result], description: summary });
    },
    async merge(n, { method = 'squash', deletesBranch = false, by, patience } = {}) {
      const how = { Do: method, delete_branch_after_merge: deletesBranch && !fork };
      const { head, base } = await api('GET', `/pulls/${n}`);
      const merges = async () => {
        // Gitea may put its look off until somebody views the pull request.
        await api('GET', `/pulls/${n}`);
        const error = await api('POST', `/pulls/${n}/merge`, how, by).catch((error) => error);
        if (!error) return true;
        if (!/try again later/i.test(error.message) && error.status !== 500) throw error;
        // Gitea says the same of a conflict as of a pull request that it is still looking at. A squash of a conflict that
        // it has yet to notice is an internal error.
        const trial = [`--git-dir=${host.bare}`, 'merge-tree', '--write-tree', base.ref, head.sha];
        const objects = mkdtempSync(join(repo.scratch, 'objects-'));
        const env = { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: join(host.bare, 'objects') };
        const { stdout } = await repo.exec('git', trial, { env, reject: false });
        if (stdout.includes('CONFLICT')) throw new Error(`Pull request ${n} has a conflict`);
        return false;
      };
      await until(merges, `Gitea to merge pull request ${n}`, patience);
      if (deletesBranch && fork) await server.api('bot', 'DELETE', `repos/${pushed}/branches/${head.label}`);
    },
    async push(branch, script) {
      const where = branch !== 'main' && (await branchesOf(pushed)).includes(branch) ? pushed : upstream;
      const isNew = !(await branchesOf(where)).includes(branch);
      const cwd = mkdtempSync(join(repo.scratch, 'mate-'));
      const git = async (...args) => (await repo.exec('git', [...as(server, 'mate'), ...args], { cwd })).stdout;
      await git('clone', '--quiet', `--branch=${isNew ? 'main' : branch}`, `${server.url}/${where}.git`, '.');
      await repo.exec('sh', ['-ec', script], { cwd });
      await git('add', '--all');
      if (await git('status', '--porcelain')) await git('commit', '--quiet', '-m', 'Change by mate');
      await git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
      return git('rev-parse', 'HEAD');
    },
    branches: () => branchesOf(pushed),

    async outage(kind) {
      proxy.outage = kind;
    },
    requests: async () => proxy.requests,
  };
  return host;
}
