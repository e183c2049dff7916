import { isFromForge } from '../../describe-finding.js';
import { sources } from '../../finding-sources.js';
import { present } from '../../present.js';
import type { Reason } from '../../values.js';
import type { TaskContext, Update } from '../context.js';
import type { TaskEvent } from '../events.js';
import { startedOver } from './new-task.js';

// How a follow-up differs from other tasks. `../follow-up.ts` says what a follow-up is.

export const afterRoundAsked = (
  context: TaskContext,
  { round, policy, step }: Extract<TaskEvent, { type: 'followUp' }>,
): Update => ({
  ...startedOver(context, step),
  ...{ renewedAt: step, policy, round, work: round.change, isUnjudged: true },
  // Each conflict is found again, with its markers, when the change is put on the pull request.
  findings: round.findings.filter(({ source }) => source !== 'conflict'),
  ...(round.outdated &&
    round.findings.every(({ source }) => source === 'conflict') && {
      work: round.outdated.work,
      stale: round.outdated.paths,
      resume: 'accepting',
    }),
});

/** The commit that the work is moved onto. Null means the tip of the integration branch. */
export const groundOf = ({ round }: TaskContext) => round?.on.commit ?? null;

/** The agent may answer a comment without changing anything, and then there is nothing for the gates to judge. */
export const answersInWords = ({ round, work }: TaskContext) =>
  round?.findings.every(isFromForge) === true && work?.tree === round.on.tree;

/** `executing` tells the remediation that its work has been judged. */
export const afterAnsweringRound = ({ account, execution }: TaskContext): Update => ({
  resume: 'executing',
  account: { ...account, summary: account?.summary || execution?.summary },
});

export function reasonFromRounds({ name, round }: TaskContext): Reason {
  const { url, earlier, held, findings } = present(round);
  const { source, title, evidence } = present(findings[0]);
  const more = findings.length > 1 ? ` (and ${findings.length - 1} more)` : '';
  return {
    kind: sources[source].reason,
    message:
      earlier === undefined
        ? present(held).message
        : `${url ?? 'its pull request'} has had its ${earlier} round${earlier === 1 ? '' : 's'}, and there is more: ${title}${more}`,
    evidence,
    remedy: `ashore retry ${name}    Or leave it to people: ashore skip ${name}`,
  };
}
