import { stripVTControlCharacters } from 'node:util';
import type { Transcript, Trouble } from './adapter.js';

// A program may retry a rate limit this often and sleep this long. Beyond that the engine waits instead, so that the
// wait is visible and stored.
export const maxRetries = 3;
export const maxWaitSeconds = 60;

export const unreachable =
  /ECONN[A-Z]+|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|fetch failed|connection (error|refused|reset|closed|failed)|(unable to|cannot) connect|socket|timed out|network|overloaded/i;

/** Classifies a model service's error. With no HTTP status, `text` must be the program's own error text. */
export function httpTrouble(status: number | null | undefined, text: string, resetAt?: number): Trouble {
  const message = text.trim().slice(0, 1000);
  if (status === 401 || status === 403) return { kind: 'login', message };
  if (status === 402 || status === 429) return { kind: 'limit', message, ...(resetAt !== undefined && { resetAt }) };
  const isFault = status ? status === 408 || status >= 500 : unreachable.test(message);
  return { kind: isFault ? 'fault' : 'failed', message };
}

/**
 * Completes the transcript after the program exits. Standard error can hold tool output, so it classifies the failure
 * only if the model has not answered yet.
 */
export function recordExit(
  transcript: Transcript,
  exit: number | null,
  errors: string,
  { forgotten, login }: { forgotten?: RegExp; login?: RegExp },
): void {
  transcript.isInTool = false;
  transcript.hasSucceeded &&= exit === 0;
  if (transcript.hasSucceeded) return;

  const lines = stripVTControlCharacters(errors).trim().split('\n');
  const hasAnswered = transcript.activity !== undefined || transcript.message !== undefined;
  const errorLine = (pattern: RegExp | undefined) =>
    hasAnswered ? undefined : lines.find((line) => pattern?.test(line))?.slice(0, 1000);
  const [unknownSession, loggedOut] = [errorLine(forgotten), errorLine(login)];
  if (unknownSession) transcript.trouble = { kind: 'forgotten', message: unknownSession };
  if (loggedOut) transcript.trouble = { kind: 'login', message: loggedOut };

  const how = exit === null ? 'was killed' : exit === 0 ? 'stopped without finishing' : `exited with ${exit}`;
  const said = lines.slice(-5).join('\n').slice(-1000);
  transcript.trouble ??= { kind: 'failed', message: said ? `${how}: ${said}` : how };
}
