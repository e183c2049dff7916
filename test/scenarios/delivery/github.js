import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

// A stand-in for GitHub, for the real gh. Its repositories are bare ones on disk, in which it really merges.
// gh is told to send every request to this socket and git may use no protocol but files, so neither can reach
// anything else.

const host = 'github.localhost';
const token = 'a-made-up-token';

/** A check's run as GitHub gives it. It has no conclusion while it runs. */
export const ran = (name, conclusion, more = {}) => ({
  __typename: 'CheckRun',
  name,
  status: conclusion ? 'COMPLETED' : 'IN_PROGRESS',
  conclusion,
  ...more,
});

/** GitHub gives a hundred at a time. */
function rollupOf(runs, after = 0) {
  const end = Number(after) + 100;
  const pageInfo = { hasNextPage: runs.length > end, endCursor: String(end) };
  const contexts = { nodes: runs.slice(Number(after), end), pageInfo };
  return { nodes: [{ commit: { statusCheckRollup: runs.length > 0 ? { contexts } : null } }] };
}

class Hosted {
  pulls = [];
  /** What branch protection answers to a merge, if anything. */
  refusal;
  /** The runs of GitHub's own checks on a commit, so each push starts anew. See `ran`. */
  checksOn = (_commit, _pull) => [];
  /** The names of the checks that branch protection requires, and those that a ruleset does. */
  required = { byProtection: [], byRuleset: [] };
  /** The check runs of each pull request that was merged before the test began. */
  earlier = [[]];
  permission = 'WRITE';

  constructor(repo, name) {
    Object.assign(this, {
      repo,
      name,
      bare: join(repo.scratch, `${name}.git`),
      clone: join(repo.scratch, `${name}-clone`),
    });
  }

  git(...args) {
    return this.repo.git('--git-dir', this.bare, ...args);
  }

  /** Read from its file, since every request needs one and starting git costs more than the rest of the answer. */
  tipOf(branch) {
    return readFileSync(join(this.bare, 'refs/heads', branch), 'utf8').trim();
  }

  async branches() {
    return (await this.git('for-each-ref', '--format=%(refname:short)')).split('\n');
  }

  async filesOn(ref) {
    return (await this.git('ls-tree', '-r', '--name-only', ref)).split('\n');
  }

  /** Somebody else changes a branch with this script, and pushes. It gives their commit. */
  push(branch, script) {
    return this.repo.sh(`[ -d '${this.clone}' ] || git clone -q '${this.bare}' '${this.clone}'
      cd '${this.clone}'; git fetch -q; git checkout -q --detach origin/${branch}
      ${script}
      git add -A; git commit -qm 'By hand'; git push -q origin HEAD:${branch}; git rev-parse HEAD`);
  }

  pull(title) {
    return this.pulls.findLast((each) => each.title === title);
  }

  async merge(pull, method = 'SQUASH', { commitHeadline, commitBody = '' } = {}) {
    const [base, head] = [pull.baseRefName, pull.headRefName].map((each) => this.tipOf(each));
    const tree = await this.git('merge-tree', '--write-tree', base, head);
    const parents = (method === 'MERGE' ? [base, head] : [base]).flatMap((each) => ['-p', each]);
    const message = `${commitHeadline ?? `${pull.title} (#${pull.number})`}\n\n${commitBody}`;
    const oid = await this.git('commit-tree', ...parents, '-m', message.trim(), tree);
    await this.git('update-ref', `refs/heads/${pull.baseRefName}`, oid, base);
    Object.assign(pull, { state: 'MERGED', mergeCommit: { oid }, headRefOid: head });
    return oid;
  }

  view(pull, after) {
    const headRefOid = pull.state === 'OPEN' ? this.tipOf(pull.headRefName) : pull.headRefOid;
    const runs = this.checksOn(headRefOid, pull);
    const hasPassed = (name) => runs.some((run) => run.name === name && run.conclusion === 'SUCCESS');
    const isBlocked = this.refusal || !Object.values(this.required).flat().every(hasPassed);
    return {
      ...pull,
      headRefOid,
      mergeStateStatus: isBlocked ? 'BLOCKED' : 'CLEAN',
      commits: { nodes: [{ commit: { oid: headRefOid } }] },
      statusCheckRollup: rollupOf(runs, after),
    };
  }

  /** What the REST API has at this path below the repository. */
  read(path) {
    const [, commit, kind] = /^commits\/(\w+)\/(check-runs|status)$/.exec(path) ?? [];
    if (kind) return kind === 'status' ? { statuses: [] } : { check_runs: this.checksOn(commit) };
    const { byProtection, byRuleset } = this.required;
    if (path === 'branches/main') return { protection: { required_status_checks: { contexts: byProtection } } };
    if (path !== 'rules/branches/main') throw new Error(`The stand-in does not know this: ${path}`);
    const parameters = { required_status_checks: byRuleset.map((context) => ({ context })) };
    return [{ type: 'deletion' }, { type: 'required_status_checks', parameters }];
  }

  create({ title, body, headRefName, baseRefName }) {
    if (this.pulls.some((each) => each.headRefName === headRefName && each.state === 'OPEN'))
      throw new Error(`A pull request already exists for acme:${headRefName}.`);
    if (body.length > 65_536) throw new Error('Body is too long (maximum is 65536 characters)');
    const number = this.pulls.length + 1;
    const [id, url] = [`${this.name}/${number}`, `http://${host}/acme/${this.name}/pull/${number}`];
    const headRefOid = this.tipOf(headRefName);
    const fixed = { isCrossRepository: false, headRepositoryOwner: { login: 'acme' } };
    this.pulls.push({
      id,
      url,
      number,
      title,
      body,
      headRefName,
      headRefOid,
      baseRefName,
      state: 'OPEN',
      mergeCommit: null,
      ...fixed,
    });
    return { id, url };
  }
}

class GitHub {
  hosted = new Map();
  /** Hears each request by name, before and after it is carried out, and may hold it up. */
  onRequest = async (_name, _when) => {};

  constructor(repo) {
    this.repo = repo;
    this.server = createServer(async (request, response) => {
      const [status, answer] = await this.#answer(request).catch(({ message }) => [200, { errors: [{ message }] }]);
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
    }).unref();
  }

  /** Gives the checkout in this folder an origin here, with its main branch. */
  async host(name, folder = this.repo.dir) {
    const hosted = new Hosted(this.repo, name);
    const url = `http://${host}/acme/${name}.git`;
    await this.repo.sh(`cd '${folder}'; git init -q --bare -b main '${hosted.bare}'; git remote add origin ${url}
      git -C '${hosted.bare}' config receive.autogc false
      git config 'url.${hosted.bare}.insteadOf' ${url}; git push -qu origin main`);
    this.hosted.set(name, hosted);
    return hosted;
  }

  async #answer(request) {
    const given = JSON.parse((await text(request)) || '{}');
    if (request.headers.authorization !== `token ${token}`) return [401, { message: 'Bad credentials' }];
    const [, name, path] = /^\/repos\/acme\/(\w+)\/([^?]+)/.exec(request.url) ?? [];
    const hosted = this.hosted.get(name);
    if (request.method === 'PATCH') return [200, Object.assign(hosted.pulls[path.split('/')[1] - 1], given)];
    if (request.method === 'GET') return [200, hosted.read(path)];

    const operation = /\b(?:query|mutation) (\w+)/.exec(given.query)?.[1];
    await this.onRequest(operation, 'before');
    const data = await this.#carryOut(operation, given);
    await this.onRequest(operation, 'after');
    return [200, { data }];
  }

  async #carryOut(operation, { query, variables = {} }) {
    if (operation === 'PullRequest_fields') return { PullRequest: { fields: [] } };
    const { input = {} } = variables;
    const id = input.pullRequestId ?? input.repositoryId ?? variables.id ?? variables.repo ?? variables.name ?? '';
    const [name, number] = id.split('/');
    const hosted = this.hosted.get(name);
    if (!hosted) throw new Error(`Could not resolve to a Repository: ${query}`);
    const pull = hosted.pulls[(number ?? variables.pr_number) - 1];
    switch (operation) {
      case 'RepositoryInfo': {
        const allowed = { mergeCommitAllowed: true, squashMergeAllowed: true, rebaseMergeAllowed: false };
        const about = { id: name, name, owner: { login: 'acme' }, defaultBranchRef: { name: 'main' } };
        return { repository: { ...about, ...allowed, viewerPermission: hosted.permission } };
      }
      case 'PullRequestList':
      case 'PullRequestForBranch': {
        const { headBranch, headRefName = headBranch, state, states = state, limit } = variables;
        const found = hosted.pulls.filter(
          (each) => each.headRefName === (headRefName ?? each.headRefName) && states.includes(each.state),
        );
        const earlier = (headRefName ? [] : hosted.earlier).map((runs) => ({ statusCheckRollup: rollupOf(runs) }));
        const ours = found.toReversed().map((each) => hosted.view(each));
        const nodes = [...ours, ...earlier].slice(0, limit);
        return { repository: { pullRequests: { nodes, totalCount: nodes.length } } };
      }
      case 'PullRequestByNumber':
        return { repository: { pullRequest: hosted.view(pull) } };
      case 'PullRequestStatusChecks':
        return { node: hosted.view(pull, variables.endCursor) };
      case 'PullRequestCreate':
        return { createPullRequest: { pullRequest: hosted.create(input) } };
      case 'PullRequestClose':
        pull.state = 'CLOSED';
        return { closePullRequest: { pullRequest: { id: pull.id } } };
      case 'PullRequestAutoMerge':
        pull.autoMerge = input.mergeMethod;
        return { enablePullRequestAutoMerge: { clientMutationId: '' } };
      case 'PullRequestMerge':
        if (hosted.refusal) throw new Error(hosted.refusal);
        if (input.expectedHeadOid !== hosted.view(pull).headRefOid) throw new Error('Head branch was modified.');
        await hosted.merge(pull, input.mergeMethod, input);
        return { mergePullRequest: { clientMutationId: '' } };
      default:
        throw new Error(`The stand-in does not know this: ${query}`);
    }
  }

  /** Starts a command, and kills it when a request has come this far, which that one never gets past. */
  async killAt(name, when, args, meanwhile = async () => {}) {
    const frozen = new Promise((resolve) => {
      this.onRequest = async (...now) => {
        if (now.join() !== `${name},${when}`) return;
        this.onRequest = async () => {};
        await new Promise(() => resolve());
      };
    });
    const command = this.repo.start(args);
    const ended = await Promise.race([meanwhile().then(() => frozen), command]);
    if (ended) throw new Error(`It ended before ${name}: ${ended.stdout}${ended.stderr}`);
    await this.repo.kill(command);
  }
}

const started = new Set();

export async function gitHubFor(repo) {
  const github = new GitHub(repo);
  const [config, socket] = [join(repo.scratch, 'gh'), join(repo.scratch, 'gh.sock')];
  mkdirSync(config);
  writeFileSync(join(config, 'config.yml'), `version: 1\nhttp_unix_socket: ${socket}\n`);
  Object.assign(repo.env, { GH_CONFIG_DIR: config, GH_HOST: host, GH_TOKEN: token, GH_NO_UPDATE_NOTIFIER: '1' });
  Object.assign(repo.env, { GH_TELEMETRY: 'false', TMPDIR: repo.scratch, GIT_ALLOW_PROTOCOL: 'file' });
  // gh spends a sixth of its short life collecting garbage.
  repo.env.GOGC = 'off';
  if ((await repo.sh('gh config get http_unix_socket')) !== socket)
    throw new Error('gh is not confined to the stand-in');
  await once(github.server.listen(socket), 'listening');
  started.add(github.server);
  return github;
}

export function closeGitHubs() {
  for (const server of started) server.close().closeAllConnections();
  started.clear();
}
