import type { IncomingMessage, ServerResponse } from 'node:http';
import { asset } from '../assets.js';
import { plain } from '../text.js';

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
}

/** A route that gives none has answered by itself. */
type Reply = { type: string; body: string } | undefined;
export type Routes = Record<string, (exchange: Exchange) => Reply | Promise<Reply>>;

/** Agents' and users' text may hold terminal escapes, and marks that turn the text around it. */
const jsonOf = (value: unknown) => JSON.stringify(value, (_, each) => (typeof each === 'string' ? plain(each) : each));

export const asJson = (value: unknown) => ({ type: 'application/json', body: jsonOf(value) });

export function htmlPage(script: string, token: string): Reply {
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>ashore</title><link rel="icon" href="data:,">`;
  const links = `<link rel="stylesheet" href="/styles.css?token=${token}"><script type="module" src="/${script}?token=${token}"></script>`;
  return { type: 'text/html', body: `<!doctype html><html lang="en"><head>${head}${links}</head><body></body></html>` };
}

/** Responds with server-sent events. `start` returns a function that stops them. */
export function stream({ response }: Exchange, start: (send: (message: unknown) => void) => () => void): undefined {
  if (response.destroyed) return;
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write('retry: 500\n\n');
  const stop = start((message) => response.write(`data: ${jsonOf(message)}\n\n`));
  response.once('close', stop);
}

export const assetRoute = (name: string, type: string): Routes => ({
  [`GET /${name}`]: () => ({ type, body: asset(name) }),
});
