import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Masker } from '../../engine/observe/mask.js';
import type { Run } from '../../engine/run.js';
import { machineKinds } from '../../machines/keys.js';
import { Refusal } from '../../plan/refusal.js';
import { asset } from '../assets.js';
import { plain } from '../text.js';
import { jobEnding } from '../views/phrases.js';
import type { Feed } from './feed.js';
import type { Detail, LogTail } from './protocol.js';

interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
}

type Reply = { type: string; body: string } | undefined;
export type Routes = Record<string, (exchange: Exchange) => Reply | Promise<Reply>>;

const limits = { commandBytes: 100_000, diffCharacters: 1_000_000, logBytes: 50_000 };

export const asJson = (value: unknown) => ({ type: 'application/json', body: JSON.stringify(value) });

export function htmlPage(script: string, token: string): Reply {
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>ashore</title><link rel="icon" href="data:,">`;
  const links = `<link rel="stylesheet" href="/styles.css?token=${token}"><script type="module" src="/${script}?token=${token}"></script>`;
  return { type: 'text/html', body: `<!doctype html><html lang="en"><head>${head}${links}</head><body></body></html>` };
}

/** Responds with server-sent events. `start` returns a function that stops them. */
export function stream({ response }: Exchange, start: (send: (message: unknown) => void) => () => void): undefined {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 500\n\n');
  const stop = start((message) => response.write(`data: ${JSON.stringify(message)}\n\n`));
  response.once('close', stop);
}

export const assetRoute = (name: string, type: string): Routes => ({
  [`GET /${name}`]: () => ({ type, body: asset(name) }),
});

export function routesOf(run: Run, feed: Feed, masked: Masker, token: string, onVisit: () => void): Routes {
  const taskIn = ({ query }: Exchange) => query.get('task') ?? '';
  return {
    'GET /': () => htmlPage('page.js', token),
    ...assetRoute('page.js', 'text/javascript'),
    ...assetRoute('styles.css', 'text/css'),
    ...Object.assign({}, ...machineKinds.map((kind) => assetRoute(`${kind}.svg`, 'image/svg+xml'))),

    'GET /api/stream': (exchange) => {
      onVisit();
      return stream(exchange, (send) => feed.subscribe((update) => send(masked(update))));
    },
    'GET /api/status': async () => asJson(masked(await run.status())),
    'GET /api/detail': async (exchange) => {
      const task = taskIn(exchange);
      const story = task === '' ? null : await run.why(task);
      const events = masked(feed.events.filter((event) => (event.task ?? '') === task));
      return asJson({ story, events } satisfies Detail);
    },
    'GET /api/diff': async (exchange) => {
      const { diff } = await run.diff(taskIn(exchange));
      return asJson({ text: plain(diff.slice(0, limits.diffCharacters)), isCut: diff.length > limits.diffCharacters });
    },
    'GET /api/logs': async (exchange) => {
      const tails = await run.tails(taskIn(exchange), limits.logBytes);
      const shown = tails.map(({ job, text, isCut }): LogTail => {
        return { job: job.job, kind: job.kind, command: job.command, ending: jobEnding(job), text: plain(text), isCut };
      });
      return asJson(masked(shown));
    },
    'POST /api/command': async ({ request }) => {
      if (!(Number(request.headers['content-length']) <= limits.commandBytes))
        throw new Refusal('usage', 'That command is too long.', 'Shorten its text.');
      // The engine validates every command.
      return asJson(await run.send({ ...Object(await json(request)), by: 'a person on the inspector page' }));
    },
  };
}
