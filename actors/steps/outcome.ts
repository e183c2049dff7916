import { z } from 'zod';
import type { StepRun } from '../../machines/steps/context.js';
import type { Step } from '../../plan/steps.js';
import type { AgentRun } from '../agents/order.js';
import { trimmedText } from '../agents/result.js';

/** In characters. A summary at `start` goes into each of its task's snapshots. */
export const longestSummary = 20_000;

const result = z.object({
  verdict: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['pass', 'fail']))
    .nullish(),
  summary: trimmedText(longestSummary).nullish(),
  blocked: trimmedText(4000).nullish(),
  question: trimmedText(4000).nullish(),
});

interface Heard {
  /** What stands for a summary if the result has none. */
  words: string;
  /** An agent program exits with 0 whatever it thinks, so only its verdict can pass a gate. */
  needsVerdict: boolean;
  /** The shell's error, if a gate's command never started. No repair of the work would help. */
  refusal?: string;
  log: string;
}

const whatWorktreeHas = 'A worktree has only the files of its commit, and those that "copy" or "link" names';

export function outcomeOf({ id }: Step, { ending, answer }: AgentRun, heard: Heard): StepRun['outcome'] {
  if (ending.kind !== 'finished' && ending.kind !== 'failed') return ending;
  const { data: said = {}, error } = result.safeParse(answer.data ?? {});
  const summary = said.summary ?? heard.words;
  const failed = (what: string, evidence: string) => {
    const title = `the step "${id}" ${what}: ${evidence.split('\n', 1)[0]?.slice(0, 200)}`.replace(/: $/, '');
    return { kind: 'failed', summary, failure: { title, evidence: evidence.slice(0, 4000), log: heard.log } } as const;
  };
  if (said.blocked) return failed('failed', said.blocked);
  if (said.question) return failed('asked a question', said.question);
  if (heard.refusal) return { kind: 'silent', message: `${heard.refusal}. ${whatWorktreeHas}` };
  if (ending.kind === 'failed') return { kind: 'failed', summary: said.summary ?? '', failure: ending.failure };
  const unreadable = answer.unreadable ?? (error && z.prettifyError(error));
  if (unreadable) return { kind: 'silent', message: `its result cannot be read: ${unreadable.slice(0, 300)}` };
  if (said.verdict === 'fail') return failed('failed', summary);
  if (heard.needsVerdict && !said.verdict) return { kind: 'silent', message: 'its agent gave no verdict' };
  return { kind: 'finished', summary };
}
