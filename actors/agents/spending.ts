import type { Spend } from '../../machines/execution.js';
import { jobFiles, readWhereabouts } from '../jobs/folder.js';
import type { Site } from '../site.js';
import { peekTranscript } from './peek.js';
import { readAnswer, usageIn } from './result.js';

type Reported = Pick<Spend, 'usd' | 'tokens' | 'soFar'>;

export type Spending = Reported & {
  /** It has done its work and is about to exit, so stopping it would save nothing. */
  isEnding: boolean;
};

export function spendingIn(folder: string): Spending {
  const transcript = peekTranscript(folder);
  const { usd = null, tokens = 0 } = transcript ?? usageIn(readAnswer(jobFiles(folder).result));
  const soFar =
    transcript?.conversation === undefined
      ? undefined
      : { conversation: transcript.conversation, ...transcript.cumulative };
  return { usd, tokens, soFar, isEnding: transcript?.hasSucceeded ?? false };
}

/** What a running agent has reported so far. */
export const spendingOf = (site: Site, key: string) => spendingIn(site.jobs.folderOf(key));

/** What an agent had reported on each worker that was lost while it ran there. */
export const forfeitsOf = (site: Site, key: string): Reported[] =>
  readWhereabouts(site.jobs.folderOf(key))?.forfeits ?? [];
