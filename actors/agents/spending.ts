import type { Price } from '../../plan/agents.js';
import { jobFiles, readTranscript, readWhereabouts } from '../jobs/folder.js';
import type { RepoContext } from '../repo-context.js';
import { type Reported, reportedIn } from './reported.js';
import { type Answer, readAnswer, usageIn } from './result.js';

export type Spending = Reported & {
  /** The agent has finished and is about to exit, so stopping it would save nothing. */
  isEnding: boolean;
  /** The figures come from a program's events, which also show when it is ending. */
  isStreamed?: boolean;
};

/** Prices unpriced tokens. The split into input and output is unknown, so all count at the higher rate. */
function priced(reported: Reported, price: Price | undefined): Reported {
  const { usd, tokens } = reported;
  if (usd !== null || !price || tokens === 0) return reported;
  return { ...reported, usd: (tokens * Math.max(price.input, price.output)) / 1e6, isEstimate: true };
}

export function reportedBy(answer: Answer | undefined, price: Price | undefined): Reported {
  const { usd = null, tokens = 0 } = usageIn(answer);
  return priced({ usd, tokens }, price);
}

export function spendingIn(folder: string, price?: Price): Spending {
  const transcript = readTranscript(folder);
  if (!transcript) return { ...reportedBy(readAnswer(jobFiles(folder).result), price), isEnding: false };
  return { ...reportedIn(transcript, true), isEnding: transcript.hasSucceeded, isStreamed: true };
}

export const spendingOf = (ctx: RepoContext, key: string, price?: Price) => spendingIn(ctx.jobs.folderOf(key), price);

/** What the agent had spent on each worker that was lost mid-job. */
export const forfeitsOf = (ctx: RepoContext, key: string, price?: Price): Reported[] =>
  (readWhereabouts(ctx.jobs.folderOf(key))?.forfeits ?? []).map((lost) => priced(lost, price));
