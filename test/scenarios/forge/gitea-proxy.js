import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';

const refusals = {
  'rate-limit': [429, { 'retry-after': '2' }, 'Too many requests'],
  login: [401, { 'content-type': 'application/json' }, '{"message":"invalid username, password or token"}'],
};

/**
 * Stands between ashore and the Gitea at `upstream`, which it serves under `prefix`. It counts the API's requests,
 * fails them while `outage` is set, and awaits `onRequest(method, path, when)` before and after it passes one on.
 * If that throws, the connection is cut.
 */
export async function proxyTo(upstream, onRequest, prefix = '') {
  const proxy = { outage: null, requests: 0 };

  async function relay(asked, answer) {
    const { method, headers } = asked;
    if (!asked.url.startsWith(`${prefix}/`)) return answer.writeHead(404).end();
    const path = asked.url.slice(prefix.length);
    const body = await buffer(asked);
    const isApi = path.startsWith('/api/');
    if (isApi) {
      proxy.requests++;
      if (proxy.outage === 'network') return answer.destroy();
      const refusal = refusals[proxy.outage];
      if (refusal) return answer.writeHead(refusal[0], refusal[1]).end(refusal[2]);
      await onRequest(method, path, 'before');
    }
    const [given] = await once(request(upstream, { path, method, headers, agent: false }).end(body), 'response');
    const content = await buffer(given);
    if (isApi) await onRequest(method, path, 'after');
    return answer.writeHead(given.statusCode, given.headers).end(content);
  }

  const server = createServer((asked, answer) => relay(asked, answer).catch(() => answer.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(proxy, {
    url: `http://127.0.0.1:${server.address().port}${prefix}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
