import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { jsonIn } from '../../files.js';
import { Outage } from '../outage.js';

/** Gitea understood a request and said no. `said` is its own message, and `scope` the one that the token lacks. */
class Denial extends Refusal {
  constructor(
    readonly status: number,
    readonly said: string,
    message: string,
    remedy: string,
    readonly scope?: string,
  ) {
    super('environment', message, remedy);
  }
}

export const isDenial = (error: unknown, ...statuses: number[]): error is Denial =>
  error instanceof Denial && statuses.includes(error.status);

/** For `catch`: these statuses are an answer, and give undefined. */
export const unless =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!isDenial(error, ...statuses)) throw error;
  };

export const tokenRemedy = (server: string) =>
  `Set GITEA_TOKEN to a token from ${server}/user/settings/applications with the scopes write:repository, write:issue and read:user, and read:organization for an organisation's repository.`;

export const unreachable = (server: string, why: string) =>
  new Outage('network', `Gitea at ${server} is not answering properly: ${why}`, 'Check the server and the network.');

export const rateLimited = (server: string, until: number) =>
  new Outage('rate-limit', `Gitea at ${server} is limiting requests.`, 'Wait until the limit ends.', until);

/** In milliseconds. A header that is far out must not silence the forge for days. */
const limits = { usual: 60_000, shortest: 1000, longest: 3_600_000 };

/** When a rate limit ends. Retry-After is a number of seconds, or a date. */
export function endOfLimit(headers: Headers): number {
  const given = headers.get('retry-after') ?? '';
  const wait = /^\d+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Date.now() + (Number.isNaN(wait) ? limits.usual : Math.min(Math.max(wait, limits.shortest), limits.longest));
}

const complaint = z.object({ message: z.string(), errors: z.array(z.string()).nullish().catch(null) });

/** The error for an answer that is not a success. `request` is its method and path. */
export function failureOf(server: string, request: string, status: number, text: string): Refusal {
  const { message, errors } = complaint.safeParse(jsonIn(text)).data ?? {};
  const said = [message, ...(errors ?? [])].filter(Boolean).join(': ').slice(0, 1000) || `HTTP ${status}`;
  if (status >= 500 || status === 408)
    return unreachable(server, `${request} gave ${status}${message ? `, ${said}` : ''}`);
  if (status === 401)
    return new Outage('login', `Gitea at ${server} does not accept GITEA_TOKEN.`, tokenRemedy(server));
  const scope = /required scope.*?\[([^\]]+)\]/.exec(said)?.[1];
  if (scope) return new Denial(status, said, `GITEA_TOKEN lacks the scope ${scope}.`, tokenRemedy(server), scope);
  const remedy = `Check forge.url, and what the login of GITEA_TOKEN may do at ${server}`;
  return new Denial(status, said, `Gitea refused ${request}: ${said}`, remedy);
}
