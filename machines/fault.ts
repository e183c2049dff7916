import { z } from 'zod';
import { messageOf } from '../plan/refusal.js';

/** Something wrong with the environment, not with the work. A fault costs no attempt. Times are in ms. */
export const fault = z.object({ message: z.string(), at: z.number(), retryAfter: z.number().optional() });
export type Fault = z.infer<typeof fault>;

/** Faults in a row, and when to go again. The time is kept here because a timer would not survive a restart. */
export const backoff = z.object({ count: z.number(), message: z.string(), until: z.number() });
export type Backoff = z.infer<typeof backoff>;

const longestWait = 15 * 60_000;

/** Waits of 1 s, 3 s, 9 s and so on: the default eight span a little over half an hour. */
export function backOff(before: Backoff | null, { message, at, retryAfter }: Fault): Backoff {
  const count = (before?.count ?? 0) + 1;
  return { count, message, until: at + (retryAfter ?? Math.min(1000 * 3 ** (count - 1), longestWait)) };
}

/** Errors that would come again for the same request, so that waiting cannot help. */
const lasting =
  /\b(E2BIG|ENAMETOOLONG|ELOOP|ENOEXEC)\b|Argument list too long|File name too long|without null bytes|error: invalid path |the service "\S+" did not start|, which ashore did not make|under "services"/;

export const cannotPass = (message: string) => lasting.test(message);

export const isOutOfRetries = ({ count, message }: Backoff, retries: number) => count > retries || cannotPass(message);

/** An effect's rejection as a fault. A rejection that does not say when it happened is retried at once. */
export const faultOf = (error: unknown): Fault => fault.safeParse(error).data ?? { message: messageOf(error), at: 0 };
