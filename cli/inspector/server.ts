import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { openRun, type Run } from '../../engine/run.js';
import type { RunOptions } from '../../engine/run-options.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { Feed } from './feed.js';
import { OtherRuns } from './other-runs.js';
import { routesOf, type Starter } from './routes.js';

export interface Inspector {
  url: string;
  /** Resolves when a page first connects. */
  visited: Promise<void>;
  /** Resolves after `close`, and rejects if the run can no longer be read. */
  ended: Promise<void>;
  close(): Promise<void>;
}

const hash = (text: string) => createHash('sha256').update(text).digest();

/** The token is stored and the port is stable, so that a bookmark or an open page survives a restart. */
function tokenOf(run: Run): string {
  const path = join(dirname(run.folder), '.tokens', run.name);
  const known = existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (/^[0-9a-f]{48}$/.test(known)) return known;
  const token = randomBytes(24).toString('hex');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, token, { mode: 0o600 });
  return token;
}

async function listen(server: Server, run: Run, asked: number | undefined): Promise<number> {
  const on = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening');
  await on(asked ?? 14_000 + (hash(run.folder).readUInt16BE() % 4000)).catch((error) => {
    if (asked === undefined) return on(0);
    const message = `The inspector cannot listen on port ${asked}: ${messageOf(error)}`;
    throw new Refusal('environment', message, 'Give another --port, or none.');
  });
  const address = server.address();
  return typeof address === 'object' && address ? address.port : 0;
}

/** Guards against cross-site requests and DNS rebinding. */
function isTrusted({ headers }: IncomingMessage, query: URLSearchParams, token: string, port: number): boolean {
  const isOurHost = headers.host === `127.0.0.1:${port}` || headers.host === `localhost:${port}`;
  const isOurPage = headers.origin === undefined || headers.origin === `http://${headers.host}`;
  return isOurHost && isOurPage && timingSafeEqual(hash(query.get('token') ?? ''), hash(token));
}

export async function startInspector(
  target: RunOptions,
  { port: asked, stately, starter }: { port?: number; stately?: boolean; starter?: Starter },
): Promise<Inspector> {
  const closing = new AbortController();
  const run = await openRun(target);
  const feed = await Feed.open(run, closing.signal);
  const token = tokenOf(run);
  let onVisit = () => {};
  const visited = new Promise<void>((resolve) => {
    onVisit = resolve;
  });
  const bridge = stately ? (await import('./stately.js')).statelyBridge(run, token) : undefined;
  const served = {
    run,
    repo: target.repo,
    feed,
    others: new OtherRuns(target.repo, closing.signal),
    token,
    starter,
    onVisit,
  };
  const routes = new Map(Object.entries({ ...routesOf(served), ...bridge?.routes }));
  const headers = {
    'content-security-policy': `default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-src ${bridge?.origin ?? "'none'"}; frame-ancestors 'none'; base-uri 'none'; form-action 'none'`,
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const end = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(body);
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    const [path, search] = (request.url ?? '').split('?');
    const query = new URLSearchParams(search);
    if (!isTrusted(request, query, token, port))
      return void end(403, 'text/plain', 'Open the address that "ashore inspect" printed.\n');
    const route = routes.get(`${request.method} ${path}`);
    if (!route) return void end(404, 'text/plain', 'There is no such page.\n');
    try {
      const reply = await route({ request, response, query });
      if (reply) end(200, reply.type, reply.body);
    } catch (error) {
      const remedy = error instanceof Refusal ? error.remedy : '';
      const status = error instanceof Refusal || error instanceof SyntaxError ? 400 : 500;
      end(status, 'application/json', JSON.stringify(feed.masked({ error: { message: messageOf(error), remedy } })));
    }
  }

  const server = createServer(serve);
  const port = await listen(server, run, asked).catch((error) => {
    closing.abort();
    throw error;
  });
  const ended = feed.ended.finally(async () => {
    closing.abort();
    await setImmediate();
    server.close();
    server.closeAllConnections();
  });
  ended.catch(() => {});
  return {
    url: `http://127.0.0.1:${port}/${stately ? 'stately' : ''}?token=${token}`,
    visited,
    ended,
    close() {
      closing.abort();
      return ended.catch(() => {});
    },
  };
}
