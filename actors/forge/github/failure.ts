import { z } from 'zod';
import type { OutageKind } from '../../../machines/values.js';
import { Refusal } from '../../../plan/refusal.js';
import { jsonIn } from '../../files.js';

const graphqlError = z.object({
  type: z.string().optional(),
  message: z.string().optional(),
  path: z.array(z.union([z.string(), z.number()])).optional(),
});
type GraphqlError = z.infer<typeof graphqlError>;

/** What a failed gh has told us. `status` is HTTP's, and `errors` are those in the reply's body. */
export interface Failure {
  said: string;
  status: number | undefined;
  errors: GraphqlError[];
  outage: OutageKind | undefined;
}

/** GitHub has answered, and asking again would not help. */
export class Rejection extends Refusal {
  constructor(
    readonly failure: Failure,
    message: string,
    remedy: string,
  ) {
    super('environment', message, remedy);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]) =>
  error instanceof Rejection && statuses.includes(error.failure.status ?? 0);

/** `gh api` and gh's two other clients each word the status in their own way. */
const statusLine = /\(HTTP (\d{3})\)$|(?:^|: )HTTP (\d{3})\b|non-200 OK status code: (\d{3})/m;

const rateLimited = /API rate limit|secondary rate limit|abuse detection|was submitted too quickly/i;

const unreachable = [
  /^error connecting to /m,
  // Go puts the request before each error of its transport. A bad certificate does not pass by itself.
  /\b(?:Get|Post|Patch|Put) "[^"]+": (?!.*x509)/,
  /unexpected EOF|unexpected end of JSON input|connection reset|stream error|i\/o timeout|http2: /,
  // GraphQL reports its own timeouts with status 200.
  /Something went wrong while executing your query/,
];

interface Ended {
  stdout: string;
  stderr: string;
  exitCode?: number | undefined;
  timedOut: boolean;
}

function outageOf({ stderr, exitCode, timedOut }: Ended, status: number | undefined, errors: GraphqlError[]) {
  if (exitCode === 4 || status === 401) return 'login';
  const isLimited = errors.some(({ type }) => type?.startsWith('RATE_LIMIT')) || rateLimited.test(stderr);
  if (status === 429 || isLimited) return 'rate-limit';
  const isDown = status ? status >= 500 || status === 408 : unreachable.some((pattern) => pattern.test(stderr));
  return timedOut || isDown ? 'network' : undefined;
}

export function failureOf(ended: Ended): Failure {
  const status = Number(statusLine.exec(ended.stderr)?.slice(1).find(Boolean)) || undefined;
  const errors = z.object({ errors: z.array(graphqlError) }).safeParse(jsonIn(ended.stdout)).data?.errors ?? [];
  // Of a REST reply gh prints only "Validation Failed", and not which value is wrong.
  const details = errors.flatMap(({ message }) => (message && !ended.stderr.includes(message) ? [message] : []));
  const printed = ended.timedOut ? 'no answer came in time' : ended.stderr.replace(/^gh: /gm, '').trim();
  const said = [printed, ...details].join(' ').slice(0, 1000);
  return { said, status, errors, outage: outageOf(ended, status, errors) };
}
