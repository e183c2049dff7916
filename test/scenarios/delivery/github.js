import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Disconnection, GraphqlError, HttpError } from './stand-in/answers.js';
import { Clock } from './stand-in/clock.js';
import { graphqlCall } from './stand-in/graphql.js';
import { Hosted } from './stand-in/hosted.js';
import { restCall } from './stand-in/rest.js';

// A stand-in for GitHub, for the real gh. Its repositories are bare ones on disk, in which it really merges.
// gh is told to send every request to this socket and git may use no protocol but files, so neither can reach
// anything else.

export { Disconnection, GraphqlError, HttpError };

const host = 'github.localhost';

/** The token of each login that gh can act as. */
export const tokens = { bot: 'a-made-up-token', 'shipper[bot]': 'a-made-up-app-token' };

/** A check's run as GitHub gives it. It has no conclusion while it runs. */
export const ran = (name, conclusion, more = {}) => ({
  __typename: 'CheckRun',
  name,
  status: conclusion ? 'COMPLETED' : 'IN_PROGRESS',
  conclusion,
  ...more,
});

function answerTo(error, isGraphql) {
  const { status, errors, type, path, message, data } = error;
  // GraphQL reports a wrong value like any other error of its own.
  if (isGraphql && status === 422) return { body: { errors: errors.map(({ message }) => ({ message })) } };
  if (error instanceof HttpError) return { status, body: { message, errors } };
  return isGraphql ? { body: { data, errors: [{ type, path, message }] } } : { status: 400, body: { message } };
}

class GitHub {
  /** The repositories by name. Forks are not among them. */
  hosted = new Map();
  clock = new Clock();
  /** Hears each request by name, before and after it is carried out. It may hold one up, or throw what is to be answered. */
  onRequest = async (_name, _when) => {};
  /** `{ name, host, given }` for every request so far, carried out or not. */
  requests = [];
  /** `network`, `rate-limit` or `login`, for every request until it is unset. */
  outage;
  /** For how many seconds a rate limit is said to last. */
  limitLasts = 2;

  constructor(repo) {
    this.repo = repo;
    this.server = createServer(async (request, response) => {
      const isGraphql = request.url.endsWith('/graphql');
      const answer = await this.#answer(request, isGraphql).catch((error) =>
        error instanceof Disconnection ? undefined : answerTo(error, isGraphql),
      );
      if (!answer) return request.socket.destroy();
      const type = 'text' in answer ? 'text/plain' : 'application/json; charset=utf-8';
      response.writeHead(answer.status ?? 200, { 'content-type': type, ...answer.headers });
      response.end(answer.text ?? JSON.stringify(answer.body));
    }).unref();
  }

  async #addRemote(hosted, folder, remote) {
    await this.repo.sh(`cd '${folder}'; git init -q --bare -b main '${hosted.bare}'
      git -C '${hosted.bare}' config receive.autogc false
      git remote add ${remote} ${hosted.url}.git; git config 'url.${hosted.bare}.insteadOf' ${hosted.url}.git
      git push -q ${hosted.parent ? '' : '-u'} ${remote} main`);
  }

  /** Gives the checkout in this folder an origin here, with its main branch. An `owner` who is no user is an organization. */
  async host(name, folder = this.repo.dir, { owner = 'acme' } = {}) {
    const hosted = new Hosted(this, { origin: `http://${host}`, owner, name });
    await this.#addRemote(hosted, folder, 'origin');
    this.hosted.set(name, hosted);
    return hosted;
  }

  /** Forks a repository, and gives the checkout a remote for the fork. */
  async fork(parent, { owner = 'bot', name = parent.name, remote = 'fork', folder = this.repo.dir } = {}) {
    const fork = new Hosted(this, { origin: `http://${host}`, owner, name, parent });
    if (owner in fork.permissions) Object.assign(fork.permissions, { bot: 'READ', [owner]: 'ADMIN' });
    await this.#addRemote(fork, folder, remote);
    parent.forks.push(fork);
    return fork;
  }

  /** GitHub takes no account of letter case, and still knows a repository by its earlier name. */
  find(owner, name) {
    const wanted = `${owner}/${name}`.toLowerCase();
    return [...this.hosted.values()]
      .flatMap((each) => [each, ...each.forks])
      .find((each) => [each.fullName, `${each.owner}/${each.renamedTo}`].includes(wanted));
  }

  #quotas() {
    const isLimited = this.outage === 'rate-limit';
    const reset = Math.ceil(Date.now() / 1000) + (isLimited ? this.limitLasts : 3600);
    const quota = { limit: 5000, remaining: isLimited ? 0 : 5000, reset };
    return { body: { resources: { core: quota, graphql: quota } } };
  }

  #callOf(request, isGraphql, given, login) {
    if (isGraphql) return graphqlCall(this, { given, login });
    const url = new URL(request.url, `http://${request.headers.host}`);
    // An Enterprise server has the API below its own address.
    const path = url.pathname.replace(/^\/api\/v3/, '');
    if (path === '/rate_limit') return { name: 'RateLimit', carryOut: () => this.#quotas() };
    return restCall(this, { method: request.method, path, url, given, login });
  }

  async #answer(request, isGraphql) {
    const given = JSON.parse((await text(request)) || '{}');
    const login = Object.keys(tokens).find((each) => request.headers.authorization === `token ${tokens[each]}`);
    const { name, carryOut } = this.#callOf(request, isGraphql, given, login);
    this.requests.push({ name, host: request.headers.host, given });

    if (this.outage === 'network') throw new Disconnection();
    if (this.outage === 'login' || !login) throw new HttpError(401, 'Bad credentials');
    if (this.outage === 'rate-limit' && name !== 'RateLimit') {
      const message = 'API rate limit exceeded for user ID 1.';
      throw isGraphql ? new GraphqlError('RATE_LIMITED', message) : new HttpError(403, message);
    }

    await this.onRequest(name, 'before');
    for (const hosted of this.hosted.values()) hosted.refresh();
    const answer = await carryOut();
    await this.onRequest(name, 'after');
    return answer;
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
  /** What a gh that the test's own process starts needs. */
  github.env = {
    ...{ GH_CONFIG_DIR: config, GH_HOST: host, GH_TOKEN: tokens.bot, GH_ENTERPRISE_TOKEN: tokens.bot },
    ...{ GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: 'false', GIT_ALLOW_PROTOCOL: 'file' },
    XDG_STATE_HOME: repo.env.XDG_STATE_HOME,
    // gh spends a sixth of its short life collecting garbage.
    GOGC: 'off',
  };
  Object.assign(repo.env, github.env, { TMPDIR: repo.scratch });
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
