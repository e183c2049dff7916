import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../../../dist/actors/environment.js';
import { until } from '../../driver.js';

const program = process.env.GITEA_BIN || findProgram('gitea');
export const hasGitea = program !== undefined;

/** Gitea refuses to run as root. */
const account = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const password = 'test-pass-123';

/** The scopes that ashore needs in a repository that a user owns. */
export const botScopes = ['write:repository', 'write:issue', 'read:user'];

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

const settingsOf = (folder, port, pageSize) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = ${folder}/repositories
[repository.signing]
SIGNING_KEY = none
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$16
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = ${pageSize}
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

class Gitea {
  tokens = {};
  #folder = mkdtempSync(join(tmpdir(), 'ashore-gitea-'));
  #options = {
    ...account,
    cwd: this.#folder,
    env: { PATH: process.env.PATH, USER: 'nobody', HOME: this.#folder, GITEA_WORK_DIR: this.#folder },
  };
  #config = ['--config', join(this.#folder, 'app.ini')];
  #running;
  #tokensMade = 0;

  constructor(port, pageSize) {
    this.url = `http://127.0.0.1:${port}`;
    writeFileSync(this.#config[1], settingsOf(this.#folder, port, pageSize));
    if (account.uid) for (const path of [this.#folder, this.#config[1]]) chownSync(path, account.uid, account.gid);
  }

  bareOf(fullName) {
    return join(this.#folder, 'repositories', `${fullName}.git`);
  }

  async start() {
    if (this.#running) return;
    const logPath = join(this.#folder, 'web.log');
    const log = openSync(logPath, 'a');
    const child = spawn(program, [...this.#config, 'web'], { ...this.#options, stdio: ['ignore', log, log] });
    closeSync(log);
    await once(child, 'spawn');
    // If the test's process dies, the pipe closes without a line, and this shell ends the server.
    const guard = spawn('sh', ['-c', `read line || kill -9 ${child.pid}`], { stdio: ['pipe', 'ignore', 'ignore'] });
    guard.stdin.on('error', () => {});
    const ended = once(child, 'exit').then(() => {
      this.#running = undefined;
      guard.stdin.end('\n');
    });
    this.#running = { child, ended };
    await until(async () => {
      if (!this.#running) throw new Error(`Gitea did not start:\n${readFileSync(logPath, 'utf8').slice(-2000)}`);
      const answer = await fetch(`${this.url}/api/healthz`).catch(() => undefined);
      await answer?.arrayBuffer();
      return answer?.ok;
    }, 'Gitea to start');
  }

  async kill() {
    this.#running?.child.kill('SIGKILL');
    await this.#running?.ended;
  }

  async remove() {
    await this.kill();
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Calls the API with a login's password, so no scope is in the way. An error has the answer's `status`. */
  async api(by, method, path, body) {
    const answer = await fetch(`${this.url}/api/v1/${path}`, {
      method,
      headers: { authorization: `Basic ${btoa(`${by}:${password}`)}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const [text, { status }] = [await answer.text(), answer];
    if (!answer.ok) throw Object.assign(new Error(`${method} ${path} as ${by}: ${status} ${text}`), { status });
    return text ? JSON.parse(text) : undefined;
  }

  /** Signs in and sends a form, for what the API cannot do. */
  async submit(by, path, fields) {
    const cookies = new Map();
    const visit = async (page, form) => {
      const answer = await fetch(`${this.url}/${page}`, {
        redirect: 'manual',
        headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
        ...(form && { method: 'POST', body: new URLSearchParams({ _csrf: cookies.get('_csrf'), ...form }) }),
      });
      for (const line of answer.headers.getSetCookie()) cookies.set(...line.split(';')[0].split('='));
      const text = await answer.text();
      if (answer.status >= 400) throw new Error(`${page} as ${by}: ${answer.status} ${text}`);
    };
    await visit('user/login', { user_name: by, password });
    await visit('user/settings');
    await visit(path, fields);
  }

  async tokenFor(login, scopes) {
    const name = `token-${++this.#tokensMade}`;
    return (await this.api(login, 'POST', `users/${login}/tokens`, { name, scopes })).sha1;
  }

  async addUser(username) {
    const email = `${username}@example.invalid`;
    await this.api('root', 'POST', 'admin/users', { username, email, password, must_change_password: false });
    this.tokens[username] = await this.tokenFor(username, botScopes);
  }

  async addAdministrator() {
    const who = ['--username=root', `--password=${password}`, '--email=root@example.invalid'];
    const args = [...this.#config, 'admin', 'user', 'create', '--admin', '--must-change-password=false', ...who];
    await execa(program, args, { ...this.#options, extendEnv: false });
  }
}

/** A real Gitea on loopback, with the site's administrator `root` and four users. A page holds `pageSize` entries. */
export async function startGitea({ pageSize = 50 } = {}) {
  const server = new Gitea(await freePort(), pageSize);
  try {
    await server.start();
    await server.addAdministrator();
    for (const login of ['owner', 'bot', 'mate', 'stranger']) await server.addUser(login);
    return server;
  } catch (error) {
    await server.remove();
    throw error;
  }
}
