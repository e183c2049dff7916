import type { Spend } from '../../machines/execution.js';
import { jobFiles } from '../jobs/folder.js';
import type { Site } from '../site.js';
import { peekTranscript } from './peek.js';
import { readAnswer, usageIn } from './result.js';

export type Spending = Pick<Spend, 'usd' | 'tokens' | 'soFar'> & {
  /** It has done its work and is about to exit, so stopping it would save nothing. */
  isEnding: boolean;
};

/** What a running agent has reported so far. */
export function spendingOf(site: Site, key: string): Spending {
  const folder = site.jobs.folderOf(key);
  const transcript = peekTranscript(folder);
  const { usd = null, tokens = 0 } = transcript ?? usageIn(readAnswer(jobFiles(folder).result));
  const soFar =
    transcript?.conversation === undefined
      ? undefined
      : { conversation: transcript.conversation, ...transcript.cumulative };
  return { usd, tokens, soFar, isEnding: transcript?.hasSucceeded ?? false };
}
