import { z } from 'zod';
import { messageOf, Refusal } from '../../../plan/refusal.js';
import { jsonIn } from '../../files.js';
import { endOf } from '../answers.js';
import { endOfLimit, failureOf, rateLimited, tokenRemedy, unreachable } from './failures.js';

/** In milliseconds. Gitea runs git before it answers a request that opens or merges a pull request. */
const timeouts = { read: 30_000, write: 120_000 };
const mostRedirects = 3;
export const pageSize = 50;
/** How often a list is begun again because it changed between two of its pages. */
const mostRestarts = 3;

type Query = Record<string, string>;

interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

/** Gitea's REST API. A path is relative to `/api/v1/`. */
export class Api {
  #limitedUntil = 0;
  /** How far the server's clock is ahead of ours, at least. Its Date header has whole seconds. */
  #clockOffset = 0;

  constructor(readonly server: string) {}

  /** What the server's clock showed, at the earliest, at this time of ours. */
  serverTimeAt(time: number): number {
    return time + this.#clockOffset;
  }

  async get<Schema extends z.ZodType>(path: string, schema: Schema, query: Query = {}): Promise<z.output<Schema>> {
    return this.#parse(path, schema, await this.#call('GET', path, { query }));
  }

  async post<Schema extends z.ZodType>(path: string, body: object, schema: Schema): Promise<z.output<Schema>> {
    return this.#parse(path, schema, await this.#call('POST', path, { body }));
  }

  async send(method: 'POST' | 'PATCH', path: string, body: object): Promise<void> {
    const answer = await this.#call(method, path, { body });
    // A proxy's login page is a success too.
    if (answer.text) this.#parse(path, z.unknown(), answer);
  }

  /** The end of a plain text, at most `room` bytes. */
  async tail(path: string, room: number): Promise<string> {
    return (await this.#call('GET', path, { room })).text;
  }

  /** The end of what a web address gives without a login. Undefined if the server keeps that from strangers. */
  async anonymously(path: string, type: string, room?: number): Promise<string | undefined> {
    const { status, headers, text } = await this.#fetch(`${this.server}/${path}`, { method: 'GET' }, room);
    if (status >= 500) throw failureOf(this.server, `GET ${path}`, status, text);
    return status === 200 && headers.get('content-type')?.startsWith(type) ? text : undefined;
  }

  /**
   * Every entry of a list. The server may cap the size of a page, ignore paging, or drop entries from a page after
   * counting them, so a short page does not mark the end.
   */
  async list<Entry extends { id: number | string }>(path: string, entry: z.ZodType<Entry>, query: Query = {}) {
    for (let restarts = 0; restarts <= mostRestarts; restarts++) {
      const entries = await this.#pages(path, entry, query);
      if (entries) return entries;
    }
    throw unreachable(this.server, `${path} keeps changing while it is read`);
  }

  /** Undefined if the list shrank meanwhile, which moves an entry onto a page that has been read. */
  async #pages<Entry extends { id: number | string }>(path: string, entry: z.ZodType<Entry>, query: Query) {
    const seen = new Map<Entry['id'], Entry>();
    let [longest, lastTotal] = [1, 0];
    for (let page = 1; ; page++) {
      const answer = await this.#call('GET', path, { query: { ...query, limit: `${pageSize}`, page: `${page}` } });
      const entries = this.#parse(path, z.array(entry).nullable(), answer) ?? [];
      const total = Number(answer.headers.get('x-total-count') ?? Number.NaN);
      if (total < lastTotal) return undefined;
      const before = seen.size;
      for (const each of entries) seen.set(each.id, each);
      [longest, lastTotal] = [Math.max(longest, entries.length), total];
      const isWhole = Number.isNaN(total) ? seen.size === before : page * longest >= total;
      if (isWhole) return [...seen.values()];
    }
  }

  #parse<Schema extends z.ZodType>(path: string, schema: Schema, { text }: Answer): z.output<Schema> {
    const json = jsonIn(text);
    if (json === undefined) throw unreachable(this.server, `its answer to ${path} is not JSON`);
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    throw new Refusal(
      'environment',
      `ashore does not understand Gitea's answer to ${path}: ${z.prettifyError(parsed.error).slice(0, 300)}`,
      `Check that ${this.server} is a recent Gitea or Forgejo.`,
    );
  }

  async #call(method: string, path: string, { query, body, room }: { query?: Query; body?: object; room?: number }) {
    const token = process.env.GITEA_TOKEN?.trim();
    if (!token) throw new Refusal('environment', 'GITEA_TOKEN is not set.', tokenRemedy(this.server));
    // fetch would quote the whole header in its error.
    if (/[^!-~]/.test(token))
      throw new Refusal('environment', 'GITEA_TOKEN has characters that no token has.', tokenRemedy(this.server));
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
    const root = `${this.server}/api/v1/`;
    let url = [root + path, `${new URLSearchParams(query)}`].filter(Boolean).join('?');
    for (let redirects = 0; ; redirects++) {
      const answer = await this.#fetch(url, { method, headers, body: body && JSON.stringify(body) }, room);
      if (answer.status < 300) return answer;
      const location = answer.headers.get('location');
      if (answer.status >= 400 || !location || !URL.canParse(location, url))
        throw failureOf(this.server, `${method} ${path}`, answer.status, answer.text.replaceAll(token, '***'));
      // A repository that was renamed redirects within the API. The token goes nowhere else.
      const next = new URL(location, url);
      if (!next.href.startsWith(root) || redirects === mostRedirects)
        throw new Refusal(
          'environment',
          `${this.server} redirects to ${(next.origin + next.pathname).replaceAll(token, '***')}, where ashore does not send GITEA_TOKEN.`,
          "Set forge.url in the plan to Gitea's own address.",
        );
      url = next.href;
    }
  }

  async #fetch(url: string, request: RequestInit, room = Number.POSITIVE_INFINITY): Promise<Answer> {
    if (Date.now() < this.#limitedUntil) throw rateLimited(this.server, this.#limitedUntil);
    const signal = AbortSignal.timeout(request.method === 'GET' ? timeouts.read : timeouts.write);
    let answer: Answer;
    try {
      const response = await fetch(url, { ...request, signal, redirect: 'manual' });
      answer = { status: response.status, headers: response.headers, text: await endOf(response.body, room) };
    } catch (error) {
      const { cause } = z.object({ cause: z.unknown() }).safeParse(error).data ?? {};
      throw unreachable(this.server, (cause ? messageOf(cause) : '') || messageOf(error));
    }
    this.#clockOffset = Date.parse(answer.headers.get('date') ?? '') - Date.now() || 0;
    if (answer.status !== 429) return answer;
    this.#limitedUntil = endOfLimit(answer.headers);
    throw rateLimited(this.server, this.#limitedUntil);
  }
}
