import { keyOf } from '../keys.js';
import { present } from '../present.js';
import type { Progress, Trouble } from '../round.js';
import type { Verdict } from '../verdict.js';
import type { DeliveryContext } from './context.js';

// How the rounds of feedback on a pull request change its delivery's context.

type Update = Partial<DeliveryContext>;

const noRounds = { feedback: 0, conflicts: 0 };

export const hasFeedback = ({ survey }: DeliveryContext) =>
  survey?.answerer !== undefined && survey.feedback !== undefined && survey.feedback.open.length > 0;

export const mustProbeParting = (context: DeliveryContext) =>
  hasFeedback(context) &&
  context.survey?.answerer?.probesBase === true &&
  context.survey.parting !== undefined &&
  context.survey.head !== context.published?.commit;

/** A trouble that no agent answers, or that has had its round, stays an obstacle. */
export const ifAnswerable = ({ survey, answered = [] }: DeliveryContext, trouble: Trouble | undefined) =>
  survey?.answerer && trouble && !answered.includes(trouble.id) ? trouble : undefined;

export function troubleIn(context: DeliveryContext, verdict: Verdict): Trouble | undefined {
  if (verdict.kind !== 'failed' || context.placing?.mayRely) return undefined;
  const { commit, tree } = present(context.proposal);
  const on = { commit, tree, base: commit, baseTree: tree };
  return ifAnswerable(context, { id: `checks-${tree}`, on, change: null, findings: verdict.findings });
}

const kindOf = (context: DeliveryContext) =>
  context.trouble?.change && !hasFeedback(context) ? 'conflicts' : 'feedback';

export const afterBeginning = (context: DeliveryContext): Update => ({ round: keyOf(context), obstacle: null });

/**
 * Each turn finds its trouble anew. A round that still has its trouble never began, and is forgotten with it: it would
 * start from the pull request's commit instead, and so replace an answer that is not pushed yet.
 */
export const withoutTrouble = ({ round, trouble }: DeliveryContext): Update => ({
  round: trouble ? undefined : round,
  trouble: undefined,
});

/** What `attend` needs to start the round, or to find it again. */
export function roundOf(context: DeliveryContext) {
  const { round, survey, trouble, call, called, held, rounds = noRounds } = context;
  const on = present(survey);
  const earlier = rounds[kindOf(context)];
  // Only the conversation can answer a question. A blocked follow-up is told of any comment, for its next try.
  const isReply = (id: string) =>
    call?.isQuestion ? id.startsWith('comment-') && !called?.after.includes(id) : !id.startsWith('check-');
  const replies = (call && call.key === called?.key && on.feedback?.open.filter(isReply)) || [];
  const isTooMany = earlier >= (on.answerer?.rounds ?? 0);
  return { round: present(round), on, trouble, replies, held, earlier: isTooMany ? earlier : undefined };
}

export function afterAttending(context: DeliveryContext, progress: Progress): Update {
  const { answered = [], answer: before, rounds = noRounds } = context;
  const ended = { round: undefined, call: undefined, trouble: undefined, held: undefined };
  switch (progress.kind) {
    case 'postponed':
      return {};
    case 'working':
      return { call: undefined, trouble: undefined };
    case 'stuck':
      return { call: progress.call, trouble: undefined };
    case 'dropped':
      if (progress.held) return { ...ended, held: progress.held };
      // An answer that only this round could have made fit to push is given up with it.
      return { ...ended, answered: [...answered, ...progress.covers], answer: before?.work ? undefined : before };
    case 'answered': {
      const { answer, wasGranted } = progress;
      const kind = answer.covers.every((id) => id.startsWith('conflict-')) ? 'conflicts' : 'feedback';
      return {
        ...ended,
        answered: [...answered, ...answer.covers],
        rounds: { ...rounds, [kind]: wasGranted ? 1 : rounds[kind] + 1 },
        // A round that mends an answer which is not pushed yet builds on that, and the two get one reply.
        answer: {
          ...answer,
          covers: [...(before?.covers ?? []), ...answer.covers],
          words: [...(before?.words ?? []), ...answer.words],
          work: answer.work ?? before?.work ?? null,
        },
      };
    }
  }
}
