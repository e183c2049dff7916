import type { ReviewContext, ReviewFinding } from '../../machines/review/context.js';

/** One cycle of review, as a person reads it. */
export interface Cycle {
  cycle: number;
  commit: string;
  outcome: NonNullable<ReviewContext['outcome']>['kind'];
  threshold: string;
  lenses: ReviewContext['lenses'];
  panel: Array<{ seat: string; agent: string; verdict: 'pass' | 'fail' | null; absence?: string }>;
  /** False if one agent gave every opinion. */
  isCrossChecked: boolean;
  /** `by` are the reviewers that raised a finding, and `notBy` those that answered and did not. */
  findings: Array<ReviewFinding & { notBy: string[] }>;
  earlier: ReviewContext['earlier'];
  /** Null with no critic. `silent` if it gave no answer. */
  gaps: ReviewContext['gaps'] | 'silent';
}

export function cycleOf(review: ReviewContext): Cycle | undefined {
  const { memory, work, policy, lenses, opinions, findings, earlier, gaps, outcome } = review;
  if (!outcome) return undefined;
  const heard = opinions.filter(({ answer }) => answer);
  const isJudged = outcome.kind === 'passed' || outcome.kind === 'failed';
  return {
    cycle: (memory?.cycles ?? 0) + 1,
    commit: work.commit,
    outcome: outcome.kind,
    threshold: policy.threshold,
    lenses,
    earlier,
    panel: opinions.map(({ seat, agent, answer, absence }) => ({
      seat,
      agent,
      verdict: answer?.verdict ?? null,
      absence: absence?.message,
    })),
    isCrossChecked: new Set(heard.map(({ agent }) => agent)).size > 1,
    findings: findings.map((finding) => ({
      ...finding,
      notBy: heard.map(({ seat }) => seat).filter((seat) => !finding.by.includes(seat)),
    })),
    gaps: gaps ?? (policy.critic !== null && isJudged ? 'silent' : null),
  };
}
