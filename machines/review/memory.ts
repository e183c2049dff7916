import type { Finding } from '../finding.js';
import type { Reason } from '../values.js';
import type { ReviewContext, ReviewFinding, ReviewMemory, ReviewOutcome } from './context.js';

const blank: ReviewMemory = {
  cycles: 0,
  commit: null,
  patch: null,
  open: [],
  conversations: {},
  unused: null,
  unverified: [],
};

export function outcomeOf(context: ReviewContext, kind: ReviewOutcome['kind']): ReviewOutcome {
  const { opinions, assessment, findings, gaps, work } = context;
  const before = context.memory ?? blank;
  const continued = opinions.flatMap(({ seat, conversation }) =>
    conversation && context.policy.continue ? [[seat, conversation] as const] : [],
  );
  const conversations = { ...before.conversations, ...Object.fromEntries(continued) };
  if (kind === 'passed' || kind === 'failed') {
    const open = findings.filter(({ refutation }) => refutation === undefined);
    const newGaps = (gaps ?? []).filter(({ is }) => is === 'unverified').map(({ title }) => title);
    const unverified = [...new Set([...before.unverified, ...newGaps])].slice(-50);
    const judged = { cycles: before.cycles + 1, commit: work.commit, patch: assessment.patch };
    return { kind, message: '', memory: { ...judged, open, conversations, unused: null, unverified } };
  }
  const absent = opinions.find(({ absence }) => absence);
  const unused = { patch: assessment.patch, opinions: opinions.filter(({ answer }) => answer) };
  return {
    kind,
    message: absent?.absence ? `${absent.seat}: ${absent.absence.message}` : '',
    memory: { ...before, conversations, unused },
  };
}

const plainFinding = ({ by, isBlocking, refutation, ...finding }: ReviewFinding): Finding => finding;

export const blockingIn = (memory: ReviewMemory | null, waived: string[] = []): Finding[] =>
  (memory?.open ?? []).filter(({ id, isBlocking }) => isBlocking && !waived.includes(id)).map(plainFinding);

/** The findings that a change lands with: those below the threshold, and those that a person waived. */
export const knownIssuesIn = (memory: ReviewMemory | null, waived: string[] = []): Finding[] =>
  (memory?.open ?? []).filter(({ id, isBlocking }) => !isBlocking || waived.includes(id)).map(plainFinding);

/** The reason for blocking a task or a wave whose review reached no verdict. */
export const reasonFromAbsence = ({ kind, message }: ReviewOutcome, name: string): Reason => ({
  kind: kind === 'noVerdict' ? 'no-verdict' : 'infrastructure',
  message:
    kind === 'noVerdict'
      ? `a reviewer gave no verdict in three tries (${message})`
      : `a fault that did not pass: ${message}`,
  remedy: `ashore retry ${name}`,
});
