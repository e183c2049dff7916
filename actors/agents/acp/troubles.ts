import { stripVTControlCharacters } from 'node:util';
import { RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../../plan/refusal.js';
import { isUnrunnableExit } from '../../jobs/report.js';
import type { Trouble } from '../programs/adapter.js';
import { httpTrouble, unreachable } from '../programs/failures.js';
import { adapters } from '../programs/index.js';
import type { KnownProgram } from './command.js';

/** Thrown if the agent cannot work as the plan has set it up. */
export class Unusable extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

export const correctCommand = 'Correct its "acp" command in the plan';

export const notOpened: Trouble = {
  kind: 'unusable',
  message: 'it opened no session in time.',
  remedy: 'Try it by hand',
};
/** A conversation that makes the agent exit or hang would do so at every try, so the next job starts a new one. */
export const notReopened: Trouble = { kind: 'forgotten', message: 'it did not resume its conversation.' };

/** The protocol's codes for a missing login, a used-up quota and an overload, as HTTP statuses. */
const statusOfCode = new Map([
  [-32000, 401],
  [-32003, 429],
  [-32004, 503],
]);

/** Most agents report a model service's refusal as an internal error, with only its words. */
const statusOfWords: Array<[number, RegExp]> = [
  [429, /rate.?limit|usage.?limit|hit your limit|quota|too many requests|credit balance|(?<![\w./-])(402|429)\b/i],
  [
    401,
    /unauthori[sz]ed|authenticat|(invalid|incorrect|missing).{0,10}api.?key|api.?key.{0,10}(invalid|not valid|expired)|not logged in|(?<![\w./-])40[13]\b/i,
  ],
  [503, /server error|service unavailable|bad gateway|(?<![\w./-])(50[0234]|529)\b/i],
];

const text = z.string().optional().catch(undefined);
const errorData = z.object({ details: text, message: text, resetsAt: text }).catch({});

/** Classifies the error with which an agent answered a request. */
export function troubleOf(error: unknown, now: number): Trouble {
  if (error instanceof Unusable) return { kind: 'unusable', message: error.message, remedy: error.remedy };
  const { code = 0, data } = error instanceof RequestError ? error : {};
  const {
    details,
    message: inner,
    resetsAt = '',
  } = errorData.parse(typeof data === 'string' ? { details: data } : data);
  const message = [...new Set([messageOf(error), details ?? inner])].filter(Boolean).join(': ');
  const said = `${message} ${JSON.stringify(data) ?? ''}`.slice(0, 4000);
  // Gemini's code is the HTTP status, and Google answers a wrong key with 400.
  const given = code > 400 && code < 600 ? code : statusOfCode.get(code);
  const status = given ?? statusOfWords.find(([, words]) => words.test(said))?.[0];
  const seconds = Number(/(?:retry|try again) (?:after|in) ([\d.]+) ?s/i.exec(said)?.[1]);
  return httpTrouble(
    status,
    message,
    Date.parse(resetsAt) || (seconds > 0 ? now + Math.ceil(seconds * 1000) : undefined),
  );
}

const stops = new Map<string, Trouble>([
  ['refusal', { kind: 'failed', message: 'its model refused to go on' }],
  ['max_tokens', { kind: 'failed', message: "it reached its model's limit on tokens" }],
  ['max_turn_requests', { kind: 'failed', message: 'it reached its own limit on requests in one turn' }],
  ['cancelled', { kind: 'fault', message: 'it cancelled its turn, though ashore had not asked it to' }],
]);

export const troubleOfStop = (reason: string): Trouble | undefined =>
  reason === 'end_turn' ? undefined : (stops.get(reason) ?? { kind: 'failed', message: `it stopped for "${reason}"` });

/** For a program that exited before it had opened a session. `output` is the end of what it printed. */
export function troubleOfEarlyExit(exit: number | null, output: string, hasSpoken: boolean): Trouble {
  const said = stripVTControlCharacters(output).trim().split('\n').slice(-8).join('\n').slice(-400);
  const what = hasSpoken ? 'before it opened a session' : 'and did not speak ACP';
  const how = isUnrunnableExit(exit) ? 'it could not start' : `it exited with ${exit} ${what}`;
  const message = said ? `${how}: ${said}` : how;
  // A package runner may have failed to download it. A usage text may mention the network too, so only codes count.
  const isOffline = unreachable.test(said.match(/\bE[A-Z_]{4,}\b/g)?.join(' ') ?? '');
  return isOffline ? { kind: 'fault', message } : { kind: 'unusable', message, remedy: correctCommand };
}

const logins: Record<KnownProgram, string> = {
  claude: adapters.claude.login,
  codex: adapters.codex.login,
  gemini: adapters.gemini.login,
  opencode: adapters.opencode.login,
  pi: adapters.pi.login,
  copilot: 'copilot login, or set COPILOT_GITHUB_TOKEN',
  cursor: 'cursor-agent login',
  goose: 'goose configure',
  kimi: 'kimi login',
  qwen: 'qwen',
};

/** ashore never sends `authenticate`: that may open a browser, or change the login that the user has chosen. */
export const loginOf = (program: KnownProgram | undefined, said = 'start the agent by hand') =>
  program ? logins[program] : said;
